package io.weft.site;

import io.weft.ConfigException;
import io.weft.spi.Assembly;
import io.weft.support.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A site file that has been read and found right. It is immutable. */
public final class Site {
  static final int MAX_BYTES = 1 << 20;

  private final Map<String, Map<String, String>> settings;
  private final List<String> gateways;
  private final Assembly bootstrap;
  private final List<Rule> rules;
  private final List<Allow> allows;

  Site(
      Map<String, Map<String, String>> settings,
      @Nullable Assembly bootstrap,
      List<Rule> rules,
      List<Allow> allows) {
    this.settings = Map.copyOf(settings);
    this.gateways =
        BuiltIn.INSTANCE.gateways().stream()
            .filter(name -> !settings.getOrDefault(name, Map.of()).isEmpty())
            .toList();
    this.bootstrap = bootstrap != null ? bootstrap : bootstrapThrough(gateways);
    this.rules = List.copyOf(rules);
    this.allows = List.copyOf(allows);
  }

  private static Assembly bootstrapThrough(List<String> gateways) {
    Assembly direct = BuiltIn.INSTANCE.bootstrap();
    return gateways.isEmpty()
        ? direct
        : new Assembly(
            List.of(direct.layers().getFirst(), new Assembly.Layer(gateways.getFirst(), Map.of())));
  }

  /** Returns what holds with no site file: {@code auto} for everything, open to the grid. */
  public static Site builtIn() {
    return new Site(Map.of(), null, List.of(), List.of());
  }

  /**
   * Reads a site file. If it is right, the catalog is asked only for the components that it names.
   *
   * @param environment supplies each <code>${VARIABLE}</code>
   * @throws ConfigException with one line, {@code FILE:LINE: what is wrong}, for each mistake
   */
  public static Site read(Path file, Catalog catalog, Map<String, String> environment)
      throws ConfigException {
    Mistakes mistakes = new Mistakes(file.toString());
    Element root = XmlParser.parse(bytesOf(file), mistakes);
    return new SiteReader(catalog, new Variables(environment, mistakes), mistakes).read(root);
  }

  private static byte[] bytesOf(Path file) throws ConfigException {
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

  /** Returns the stack to the rendezvous: an encrypting layer over the driver that dials. */
  public Assembly bootstrap() {
    return bootstrap;
  }

  /** Says how the file was understood, one fact a line. It is for people, and may change. */
  public List<String> describe() {
    List<String> lines = new ArrayList<>();
    lines.add("bootstrap " + bootstrap);
    new TreeMap<>(settings)
        .forEach(
            (component, values) ->
                new TreeMap<>(values)
                    .forEach(
                        (name, value) ->
                            lines.add("setting " + component + " " + name + "=" + value)));
    rules.forEach(rule -> lines.add(rule.toString()));
    allows.forEach(allow -> lines.add(allow.toString()));
    return lines.stream().map(Text::printable).toList();
  }

  List<Rule> rules() {
    return rules;
  }

  List<Allow> allows() {
    return allows;
  }
}
