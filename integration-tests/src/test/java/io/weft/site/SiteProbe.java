package io.weft.site;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import io.weft.spi.Descriptor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads a site file, puts it under itself as a policy, and asks what a connection would. */
public record SiteProbe(List<Descriptor> components) implements ComponentCatalog {
  private static final Path FILE = Path.of("site.xml");
  private static final Map<String, String> ENVIRONMENT = Map.of("HOME", "/home/me");

  public void read(byte[] input) throws ConfigException {
    SiteConfig site;
    try {
      site = SiteReader.read(FILE, input, false, SiteConfig.builtIn(), this, ENVIRONMENT);
    } catch (ConfigException refusal) {
      for (String line : refusal.getMessage().split("\n", -1)) {
        assertTrue(line.startsWith("site.xml:") && Text.printable(line).equals(line), line);
      }
      throw refusal;
    }
    SiteConfig both = SiteReader.read(FILE, input, false, site, this, ENVIRONMENT).under(site);
    assertFalse(both.describe(this).isEmpty());
    assertEquals(site.warnings(), both.warnings());
    StackPolicy policy = new StackPolicy(both, NodeName.parse("me.paris"), this);
    StackRequest request = new StackRequest(NodeName.parse("a.lyon"), "files");
    for (Assembly stack : policy.candidates(request)) {
      assertEquals(Optional.empty(), policy.whyUnlisted(request, stack));
      policy.whyUnsafe(request, stack).ifPresent(why -> assertFalse(why.isBlank()));
    }
  }

  @Override
  public Optional<Descriptor> find(String component) {
    return components.stream().filter(found -> found.name().equals(component)).findFirst();
  }

  @Override
  public List<String> names() {
    return components.stream().map(Descriptor::name).toList();
  }
}
