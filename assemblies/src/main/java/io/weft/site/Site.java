package io.weft.site;

import io.weft.ConfigException;
import io.weft.spi.Assembly;
import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import io.weft.support.Text;
import io.weft.support.proxy.DirectList;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A site file that has been read and found right. It is immutable. */
public final class Site {
  static final int MAX_BYTES = 1 << 20;

  private final Map<String, Map<String, String>> settings;
  private final List<String> gateways;
  private final @Nullable Assembly bootstrap;
  private final List<Rule> rules;
  private final List<Allow> allows;

  Site(
      Map<String, Map<String, String>> settings,
      @Nullable Assembly bootstrap,
      List<Rule> rules,
      List<Allow> allows) {
    this.settings = Map.copyOf(settings);
    this.gateways = gatewaysIn(settings);
    this.bootstrap = bootstrap;
    this.rules = List.copyOf(rules);
    this.allows = List.copyOf(allows);
  }

  /** A gateway's other settings may wait for a variable to say where it is. */
  static List<String> gatewaysIn(Map<String, Map<String, String>> settings) {
    return BuiltIn.INSTANCE.gateways().stream()
        .filter(
            name ->
                !Collections.disjoint(
                    settings.getOrDefault(name, Map.of()).keySet(), List.of("proxy", "host")))
        .toList();
  }

  /**
   * Returns what holds for a node: its file if it has one, and the proxy or SSH host that its
   * environment names.
   */
  public static Site of(Optional<Path> file, Catalog catalog, Map<String, String> environment)
      throws ConfigException {
    Site written = file.isPresent() ? read(file.get(), catalog, environment) : builtIn();
    return new Site(
        new GatewayVariables(environment).apply(written.settings, catalog),
        written.bootstrap,
        written.rules,
        written.allows);
  }

  /** Returns what holds with no site file: {@code auto} for everything, open to the grid. */
  static Site builtIn() {
    return new Site(Map.of(), null, List.of(), List.of());
  }

  /**
   * Reads a site file. If it is right, the catalog is asked only for the components that it names.
   *
   * @param environment supplies each <code>${VARIABLE}</code>
   * @throws ConfigException with one line, {@code FILE:LINE: what is wrong}, for each mistake
   */
  static Site read(Path file, Catalog catalog, Map<String, String> environment)
      throws ConfigException {
    Mistakes mistakes = new Mistakes(file.toString());
    Element root = XmlParser.parse(bytesOf(file), mistakes);
    return new SiteReader(catalog, new Variables(environment, mistakes), mistakes).read(root);
  }

  static byte[] bytesOf(Path file) throws ConfigException {
    String reason;
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length <= MAX_BYTES) {
        return bytes;
      }
      reason = "it is larger than the limit of 1 MiB";
    } catch (NoSuchFileException e) {
      reason = "there is no such file";
    } catch (AccessDeniedException e) {
      reason = "permission denied";
    } catch (IOException e) {
      reason = Files.isDirectory(file) ? "it is a folder" : Text.reason(e);
    }
    throw new ConfigException(Text.printable(file + ": cannot read the site file: " + reason));
  }

  /** Returns the settings that the file gives a component, without its defaults. */
  public Map<String, String> settings(String component) {
    return settings.getOrDefault(component, Map.of());
  }

  /** Returns the drivers for which a proxy or a login node is set, in order of preference. */
  public List<String> gateways() {
    return gateways;
  }

  /** Returns the stack to a rendezvous: an encrypting layer over the driver that dials. */
  public Assembly bootstrap(InetSocketAddress rendezvous) {
    return bootstrapThrough(
        gateway ->
            !new DirectList(settings(gateway).getOrDefault(DirectList.SETTING, ""))
                .contains(rendezvous));
  }

  /** Returns the stack to a rendezvous that no gateway's settings leave out. */
  Assembly bootstrap() {
    return bootstrapThrough(_ -> true);
  }

  private Assembly bootstrapThrough(Predicate<String> serves) {
    if (bootstrap != null) {
      return bootstrap;
    }
    Assembly direct = BuiltIn.INSTANCE.bootstrap();
    return gateways.stream()
        .filter(serves)
        .findFirst()
        .map(
            name ->
                new Assembly(
                    List.of(direct.layers().getFirst(), new Assembly.Layer(name, Map.of()))))
        .orElse(direct);
  }

  /**
   * Says how the file was understood, one fact a line. It is for people, and may change.
   *
   * @param catalog knows which settings hold secrets
   */
  public List<String> describe(Catalog catalog) {
    List<String> lines = new ArrayList<>();
    lines.add("bootstrap " + bootstrap());
    for (String component : new TreeSet<>(settings.keySet())) {
      for (Attribute setting :
          catalog.find(component).map(Descriptor::settings).orElse(List.of())) {
        String value = settings(component).get(setting.name());
        if (value != null) {
          lines.add("setting " + component + " " + setting.name() + "=" + setting.shown(value));
        }
      }
    }
    rules.forEach(rule -> lines.add(rule.toString()));
    allows.forEach(allow -> lines.add(allow.toString()));
    return lines.stream().map(Text::printable).toList();
  }

  /** Returns what is valid but probably not meant, one matter a line. */
  public List<String> warnings() {
    return HiddenRules.warnings(rules);
  }

  List<Rule> rules() {
    return rules;
  }

  List<Allow> allows() {
    return allows;
  }
}
