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

    /** Null while a policy file has never existed. */
    @Nullable SiteConfig lastValid;

    byte @Nullable [] lastBytes;
    boolean refused;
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
        source.lastValid = read(source, source.lastBytes);
      }
    }
    SiteConfig policies = merge(sources.stream().filter(source -> source.policy).toList());
    atStart = new GatewayVariables(environment).apply(combined(), policies, catalog);
  }

  /** Reads the files that these options and the host name. */
  public static SiteFiles of(NodeConfig config, ComponentCatalog catalog) throws ConfigException {
    return new SiteFiles(
        NodeConfig.SYSTEM_POLICY,
        config.policy(),
        config.siteFile(),
        catalog,
        config.environment());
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
      if (source.refused && !reloaded.isEmpty()) {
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

  private boolean refresh(Source source, Consumer<String> warnings) throws ConfigException {
    if (isAbsent(source.path) ? source.lastValid == null : isPipe(source.path)) {
      return false;
    }
    byte[] bytes = XmlParser.readBytes(source.path);
    if (Arrays.equals(bytes, source.lastBytes)) {
      return false;
    }
    source.lastBytes = bytes;
    source.refused = true;
    SiteConfig old = Objects.requireNonNullElseGet(source.lastValid, SiteConfig::builtIn);
    SiteConfig edited = read(source, bytes);
    source.lastValid = edited;
    source.refused = false;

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
    return sources.getLast().policy && !policyFiles().isEmpty()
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
