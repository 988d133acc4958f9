package io.weft.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import io.weft.internal.net.PortRange;
import io.weft.spi.Attribute;
import io.weft.spi.Component;
import io.weft.spi.Descriptor;
import io.weft.spi.Descriptor.Kind;
import io.weft.spi.Quantities;
import io.weft.spi.Trait;
import io.weft.support.fabric.Via;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Reads site files against a catalog that is shaped like the shipped one and notes each ask. */
final class Sites implements ComponentCatalog {
  static final Map<String, String> ENVIRONMENT =
      Map.of("HOME", "/home/me", "PARTNER", "lyon", "PROXY_PASSWORD", "pw", "TRICKY", "${HOME}<x>");

  private static final List<Descriptor> COMPONENTS =
      List.of(
          component(Kind.DRIVER, "shm", Trait.HOST_ONLY)
              .withAttribute(
                  Attribute.of("size", "", "a size from 4k", text -> Quantities.size(text) >= 4096))
              .withSetting(Attribute.of("dir", "", "a folder", text -> !text.isEmpty())),
          component(Kind.DRIVER, "tcp")
              .withSetting(
                  Attribute.of("ports", "", "LOW-HIGH", text -> text.matches("\\d+-\\d+"))
                      .withNarrowing(PortRange::contains)),
          component(Kind.DRIVER, "relay", Trait.NEEDS_ENCRYPTION),
          component(Kind.DRIVER, "tunnel"),
          component(Kind.FILTER, "tls", Trait.ENCRYPTS),
          component(Kind.FILTER, "lz4"),
          component(Kind.COMPOSITE, "stripe")
              .withAttribute(Attribute.number("lanes", "", 1, 8))
              .withAttribute(Attribute.choice("order", "", "strict", "loose")));

  final Set<String> asked = new TreeSet<>();
  private final List<Descriptor> components = new ArrayList<>(COMPONENTS);

  /** Adds the other components of the built-in rules, which would only lengthen most messages. */
  Sites withAllDrivers() {
    components.add(component(Kind.DRIVER, "unix", Trait.HOST_ONLY));
    components.add(component(Kind.DRIVER, "reverse"));
    components.add(component(Kind.DRIVER, "splice"));
    components.add(component(Kind.DRIVER, "rdma"));
    components.add(component(Kind.DRIVER, "ucx").withAttribute(Via.ATTRIBUTE));
    components.add(component(Kind.DRIVER, "ofi").withAttribute(Via.ATTRIBUTE));
    components.add(gateway("socks", "proxy"));
    components.add(gateway("http-proxy", "proxy"));
    components.add(gateway("ssh", "host"));
    components.add(component(Kind.COMPOSITE, "mux", Trait.SHARES));
    components.add(component(Kind.COMPOSITE, "resume", Trait.MOVES));
    components.add(
        component(Kind.COMPOSITE, "parallel", Trait.STRIPES)
            .withAttribute(Attribute.number("lanes", "", 1, 32)));
    return this;
  }

  private static Descriptor component(Kind kind, String name, Trait... traits) {
    return Descriptor.of(Component.SPI_VERSION, kind, name, "").withTraits(traits);
  }

  private static Descriptor gateway(String name, String setting) {
    return component(Kind.DRIVER, name, Trait.NEEDS_ENCRYPTION)
        .withSetting(Attribute.of(setting, "", "a host", text -> text.matches("\\w.*")))
        .withSetting(Attribute.of(name.equals("ssh") ? "options" : "password", "", "", _ -> true));
  }

  @Override
  public Optional<Descriptor> find(String component) {
    asked.add(component);
    return components.stream().filter(found -> found.name().equals(component)).findFirst();
  }

  @Override
  public List<String> names() {
    return components.stream().map(Descriptor::name).toList();
  }

  @Override
  public boolean dials(String component) {
    return !component.equals("relay");
  }

  SiteConfig read(String xml) throws IOException {
    return read(xml.getBytes(UTF_8));
  }

  SiteConfig read(byte[] bytes) throws IOException {
    Path file = Files.createTempFile("weft-", "-site.xml");
    try {
      return readAlone(Files.write(file, bytes), this, ENVIRONMENT);
    } finally {
      Files.delete(file);
    }
  }

  /** Returns the lines of a refusal, each without the file's name. */
  static List<String> lines(Exception refusal) {
    return refusal.getMessage().lines().map(line -> line.split("-site\\.xml:", 2)[1]).toList();
  }

  /** Reads a site file with no policy above it. */
  static SiteConfig readAlone(Path file, ComponentCatalog catalog, Map<String, String> environment)
      throws ConfigException {
    return SiteReader.read(
        file, XmlParser.readBytes(file), false, SiteConfig.builtIn(), catalog, environment);
  }
}
