package io.weft.site;

import io.weft.ConfigException;
import io.weft.NodeConfig;
import io.weft.internal.text.Text;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Loads and reloads the policies and the site file of one node. Each file keeps its last valid
 * contents, so an error in one does not block a change to another. It is not thread-safe.
 */
public final class SiteFiles {
  private static final class Source {
    final Path path;
    final boolean policy;

    /** Null while the file has never existed. */
    @Nullable SiteConfig lastValid;

    /** What the file said when the node started, whose settings stay in force. */
    SiteConfig atStart = SiteConfig.builtIn();

    byte @Nullable [] lastBytes;

    /** Why {@link #lastBytes} are not in force. */
    @Nullable String refusal;

    @Nullable String lastError;

    Source(Path path, boolean policy) {
      this.path = path;
      this.policy = policy;
    }
  }

  private final ComponentCatalog catalog;
  private final Map<String, String> environment;
  private final List<Source> sources = new ArrayList<>();
  private final SiteConfig atStart;
  private volatile Function<byte[], Optional<String>> editCheck = _ -> Optional.empty();

  /**
   * Reads them all.
   *
   * @param system the policy of the host, which need not exist
   * @param policy one more, under that
   * @throws ConfigException if one is invalid, or relaxes a policy above it
   */
  public SiteFiles(
      Path system,
      Optional<Path> policy,
      Optional<Path> own,
      ComponentCatalog catalog,
      Map<String, String> environment)
      throws ConfigException {
    this.catalog = catalog;
    this.environment = environment;
    sources.add(new Source(system, true));
    policy.ifPresent(path -> sources.add(new Source(path, true)));
    own.ifPresent(path -> sources.add(new Source(path, false)));
    for (Source source : sources) {
      if (!source.equals(sources.getFirst()) || !isAbsent(system)) {
        source.lastBytes = XmlParser.readBytes(source.path);
        source.atStart = read(source, source.lastBytes);
        source.lastValid = source.atStart;
      }
    }
    SiteConfig policies = merge(sources.stream().filter(source -> source.policy).toList());
    atStart = new GatewayVariables(environment).apply(combined(), policies, catalog);
  }

  /** Reads the files that these options and the host name. The default one may appear later. */
  public static SiteFiles of(NodeConfig config, ComponentCatalog catalog) throws ConfigException {
    Optional<Path> own = config.siteFile();
    SiteFiles files =
        new SiteFiles(
            NodeConfig.SYSTEM_POLICY, config.policy(), own, catalog, config.environment());
    if (own.isEmpty()) {
      config.defaultSiteFile().ifPresent(path -> files.sources.add(new Source(path, false)));
    }
    return files;
  }

  /**
   * Reads a policy with no other above it, and uses the environment only for variables.
   *
   * @throws ConfigException with one line, {@code FILE:LINE: what is wrong}, for each error
   */
  public static SiteConfig readPolicy(
      Path file, ComponentCatalog catalog, Map<String, String> environment) throws ConfigException {
    return SiteReader.read(
        file, XmlParser.readBytes(file), true, SiteConfig.builtIn(), catalog, environment);
  }

  /** A broken link, or a folder that cannot be entered, may hide a policy. */
  private static boolean isAbsent(Path file) {
    return Files.notExists(file, LinkOption.NOFOLLOW_LINKS);
  }

  /** Returns the current configuration. The settings stay as they were at the start. */
  public SiteConfig site() {
    return combined().withSettingsOf(atStart);
  }

  /** Returns the policy files that are in force, the host's first. */
  public List<Path> policyFiles() {
    return sources.stream().filter(s -> s.policy && s.lastValid != null).map(s -> s.path).toList();
  }

  /**
   * Reloads each file that has changed and is valid, and returns those.
   *
   * @param warnings is told once of each edit that is refused, or that needs a restart
   */
  public List<Path> refresh(Consumer<String> warnings) {
    List<Path> reloaded = new ArrayList<>();
    for (Source source : sources) {
      if (source.refusal != null && !reloaded.isEmpty()) {
        source.lastBytes = null; // What the old policy refused may be valid under the new one.
      }
      try {
        if (refresh(source, warnings)) {
          reloaded.add(source.path);
        }
        source.lastError = null;
      } catch (ConfigException e) {
        String error = Text.reason(e);
        if (!error.equals(source.lastError)) {
          source.lastError = error;
          warnings.accept(error + "; the node keeps the rules that it had from that file");
        }
      }
    }
    return reloaded;
  }

  /** Implements {@link io.weft.Node#checkSiteFileEdits}. Any thread may call it. */
  public void checkEdits(Function<byte[], Optional<String>> check) {
    editCheck = check;
  }

  /**
   * Tells whether the settings that the files had at the last {@link #refresh} are in force.
   *
   * @throws ConfigException if not even their rules are, because one is invalid or unreadable
   */
  public boolean settingsInForce() throws ConfigException {
    for (Source source : sources) {
      String problem = source.lastError != null ? source.lastError : source.refusal;
      if (problem != null) {
        throw new ConfigException(problem);
      }
    }
    return sources.stream()
        .allMatch(s -> s.lastValid == null || s.lastValid.hasSettingsOf(s.atStart));
  }

  private boolean refresh(Source source, Consumer<String> warnings) throws ConfigException {
    boolean absent =
        source.policy
            ? isAbsent(source.path)
            : !Files.exists(source.path, LinkOption.NOFOLLOW_LINKS);
    if (absent ? source.lastValid == null : isPipe(source.path)) {
      source.refusal = null;
      source.lastBytes = null;
      return false;
    }
    byte[] bytes = XmlParser.readBytes(source.path);
    if (Arrays.equals(bytes, source.lastBytes)) {
      return false;
    }
    source.lastBytes = bytes;
    SiteConfig old = Objects.requireNonNullElseGet(source.lastValid, SiteConfig::builtIn);
    SiteConfig edited;
    try {
      edited = read(source, bytes);
      Optional<String> error = source.policy ? Optional.empty() : editCheck.apply(bytes.clone());
      if (error.isPresent()) {
        throw new ConfigException(error.get());
      }
    } catch (ConfigException | RuntimeException e) {
      source.refusal = Text.reason(e);
      throw e;
    }
    source.lastValid = edited;
    source.refusal = null;

    if (!edited.hasSettingsOf(old)) {
      warnings.accept(
          Text.printable(source.path.toString())
              + ": its new <settings> and <bootstrap> apply only after a restart");
    }
    return true;
  }

  /** What the shell passes for {@code <(command)} can be read only once. */
  private static boolean isPipe(Path file) {
    return Files.exists(file) && !Files.isRegularFile(file) && !Files.isDirectory(file);
  }

  private SiteConfig read(Source source, byte[] bytes) throws ConfigException {
    SiteConfig above = merge(sources.subList(0, sources.indexOf(source)));
    return SiteReader.read(source.path, bytes, source.policy, above, catalog, environment);
  }

  /** A policy's rules bind a user who has no file, as they bind one whose file is empty. */
  private SiteConfig combined() {
    SiteConfig all = merge(sources);
    Source last = sources.getLast();
    return (last.policy || last.lastValid == null) && !policyFiles().isEmpty()
        ? SiteConfig.builtIn().under(all)
        : all;
  }

  private static SiteConfig merge(List<Source> topFirst) {
    return topFirst.stream()
        .flatMap(source -> Stream.ofNullable(source.lastValid))
        .reduce((above, below) -> below.under(above))
        .orElseGet(SiteConfig::builtIn);
  }
}
