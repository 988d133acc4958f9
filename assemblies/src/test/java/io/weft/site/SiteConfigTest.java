package io.weft.site;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SiteConfigTest {
  private static final String XML =
      """
      <?xml version="1.0" encoding="UTF-8"?>
      <site version="1">
        <settings> <shm dir="${HOME}/Café"/> </settings>
        <bootstrap> <tls/> <tunnel/> </bootstrap>
        <assembly name="bulk"> <stripe lanes="8" order="loose"/> <tls/> <tcp/> </assembly>
        <rule peer="*.${PARTNER}" service="Files" use="bulk shm:size=64k auto"/>
        <rule channel="control" use="stripe:lanes=2,order=strict/tcp tls/tcp"/>
        <allow service="Files" peer="*.lyon backup"/>
      </site>
      """;

  private static final List<String> MEANING =
      List.of(
          "bootstrap tls/tunnel",
          "setting shm dir=/home/me/Café",
          "rule for service Files with *.lyon: stripe:lanes=8,order=loose/tls/tcp shm:size=64k auto",
          "rule for control with *.*: stripe:lanes=2,order=strict/tcp tls/tcp",
          "allow Files to *.lyon backup");

  private final Sites sites = new Sites();

  @Test
  void readsEveryPartAndStartsOnlyTheComponentsNamed() throws IOException {
    SiteConfig site = sites.read(XML);

    assertEquals(MEANING, site.describe(sites));
    assertEquals(Map.of("dir", "/home/me/Café"), site.settings("shm"));
    assertEquals(Map.of(), site.settings("tcp"));
    assertEquals("tunnel", site.bootstrap().driver().component());
    assertEquals(Set.of("shm", "stripe", "tcp", "tls", "tunnel"), sites.asked);
  }

  @Test
  void anEmptySiteIsTheBuiltInOne() throws IOException {
    assertEquals(SiteConfig.builtIn().describe(sites), sites.read("<site/>").describe(sites));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void theBytesCountForMoreThanTheDeclaration(String encoding) throws IOException {
    for (String mark : List.of("", "\uFEFF")) {
      for (String declared : List.of("UTF-8", "utf-16")) {
        String xml = mark + XML.replace("UTF-8", declared).replace("\n", "\r\n");

        assertEquals(MEANING, sites.read(xml.getBytes(Charset.forName(encoding))).describe(sites));
      }
    }
  }

  @Test
  void anOlderEncodingIsReadIfDeclaredAndIgnoredInComments() throws IOException {
    byte[] declared = XML.replace("UTF-8", "ISO-8859-1").getBytes(ISO_8859_1);
    byte[] comment = "<site><!-- café --></site>".getBytes(ISO_8859_1);

    assertEquals(MEANING, sites.read(declared).describe(sites));
    assertEquals(SiteConfig.builtIn().describe(sites), sites.read(comment).describe(sites));
  }

  @Test
  void letterCaseSpacesCommasAndNamespacesAreForgiven() throws IOException {
    String xml =
        """

          <?xml version="1.0"?>
        <w:Site xmlns="urn:x" xmlns:w="urn:x" xsi:schemaLocation="urn:x site.xsd" Version=" 1 ">
          <SETTINGS> <Shm DIR=" ${ HOME }/Café "/> </SETTINGS>
          <w:bootstrap> <TLS></TLS> <tunnel> </tunnel> </w:bootstrap>
          <Rule Peer=" *.LYON " service=" Files" USE=" BULK, SHM : Size = 64k,Auto "/>
          <rule channel=" Control " use="stripe:lanes=2, order=strict / tcp
                                         tls/tcp"/>
          <assembly name=" Bulk "> <stripe Lanes=" 8" order="LOOSE"/> <tls/> <tcp/> </assembly>
          <allow service="Files" peer="*.lyon.weft,  Backup"/>
        </w:Site>
        """;

    assertEquals(MEANING, sites.read(xml).describe(sites));
  }

  @Test
  void aVariablesValueIsNotReadAgainAndADoubledDollarIsPlain() throws IOException {
    SiteConfig site =
        sites.read("<site><settings><shm dir='${TRICKY} $${A} $B'/></settings></site>");

    assertEquals(Map.of("dir", "${HOME}<x> ${A} $B"), site.settings("shm"));
  }

  @Test
  void anAssemblyMayTakeTheNameOfAComponent() throws IOException {
    SiteConfig site =
        sites.read(
            "<site><assembly name='shm'><shm size='64 k'/></assembly><rule use='shm'/></site>");

    assertEquals("[shm:size=64k]", site.rules().getFirst().stacks().toString());
  }

  @Property(seed = "1", tries = 1000)
  void aDamagedFileIsReadOrRefusedByLine(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    byte[] bytes = XML.getBytes(UTF_8);
    for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
      bytes[random.nextInt(bytes.length)] =
          random.nextInt(4) == 0 ? (byte) random.nextInt() : bytes[random.nextInt(bytes.length)];
    }

    try {
      assertFalse(sites.read(bytes).rules().isEmpty());
    } catch (ConfigException refusal) {
      for (String line : Sites.lines(refusal)) {
        assertTrue(line.matches("([1-9]|1[0-2]): \\P{Cc}{10,}"), line);
      }
    }
  }
}
