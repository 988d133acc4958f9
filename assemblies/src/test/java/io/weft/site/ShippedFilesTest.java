package io.weft.site;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.SchemaFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xml.sax.SAXException;

class ShippedFilesTest {
  private final Sites sites = new Sites().withAllDrivers();

  static List<Path> examples() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("examples"))) {
      return files.sorted().toList();
    }
  }

  static List<String> manualsExamples() throws IOException {
    return Pattern.compile("```xml\n(.*?)```", Pattern.DOTALL)
        .matcher(
            Files.readString(Path.of("../docs/operating/site-files.md"))
                + Files.readString(Path.of("../docs/operating/policy.md")))
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  private static void validate(String xml) throws SAXException, IOException {
    SchemaFactory.newDefaultInstance()
        .newSchema(SiteConfig.class.getResource("site.xsd"))
        .newValidator()
        .validate(new StreamSource(new StringReader(xml)));
  }

  @ParameterizedTest
  @MethodSource("examples")
  void anExampleSuitsTheSchemaAndTheReader(Path example) throws Exception {
    validate(Files.readString(example));

    assertFalse(Sites.readAlone(example, sites, Sites.ENVIRONMENT).rules().isEmpty());
  }

  @ParameterizedTest
  @MethodSource("manualsExamples")
  void anExampleInTheManualSuitsTheSchemaAndTheReader(String xml) throws Exception {
    validate(xml);

    assertNotEquals(SiteConfig.builtIn().describe(sites), sites.read(xml).describe(sites));
  }

  @Test
  void theBuiltInFileMeansTheSameToTheFullReader() throws Exception {
    String xml = Files.readString(Path.of("built-in.xml"));
    validate(xml);

    SiteConfig checked = sites.read(xml);

    assertEquals(checked.rules(), BuiltInRules.INSTANCE.rules());
    assertEquals(checked.bootstrap(), SiteConfig.builtIn().bootstrap());
  }

  @Test
  void aGatewayServesTheBootstrapChannelAndIsTriedIfEitherEndHasIt() throws Exception {
    String settings =
        "<settings><ssh host='login'/><http-proxy proxy='gw:3128'/><socks/></settings>";
    SiteConfig site = sites.read("<site>" + settings + "</site>");
    StackPolicy policy = new StackPolicy(site, NodeName.parse("me.paris"), sites);

    assertEquals("tls/http-proxy", site.bootstrap().toString());
    assertEquals(
        "tls/tcp",
        sites
            .read("<site>" + settings + "<bootstrap><tls/><tcp/></bootstrap></site>")
            .bootstrap()
            .toString());
    assertFalse(policy.lacksGateway(Assembly.parse("tls/ssh"), List.of()));
    assertFalse(policy.lacksGateway(Assembly.parse("tls/socks"), List.of("socks")));
    assertTrue(policy.lacksGateway(Assembly.parse("tls/socks"), List.of("ssh")));
  }

  @Test
  void theBuiltInListServesBothChannelsAndAsksNoCatalog() {
    StackPolicy policy = new StackPolicy(SiteConfig.builtIn(), NodeName.parse("me.paris"), sites);

    for (String peer : List.of("a.paris", "a.lyon")) {
      for (String service : new String[] {"files", "other", null}) {
        StackRequest request = new StackRequest(NodeName.parse(peer), service);
        String far =
            "files".equals(service)
                ? StackPolicyTest.AUTO_FOR_FILES
                : StackPolicyTest.AUTO_BETWEEN_SITES;
        String data = peer.endsWith("lyon") ? far : StackPolicyTest.insideASite(far);
        assertEquals(
            service == null ? StackPolicyTest.AUTO : data, policy.candidates(request).toString());
      }
    }
    assertEquals("tls/tcp", SiteConfig.builtIn().bootstrap().toString());
    assertEquals(0, sites.asked.size());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<site version='2'/>",
        "<site><rules/></site>",
        "<site><rule peer='*'/></site>",
        "<site><rule channel='both' use='auto'/></site>",
        "<site><allow service='a b' peer='*'/></site>",
        "<site><assembly name='a'/></site>",
        "<site><bootstrap><tcp/></bootstrap></site>",
        "<site><assembly name='a'><tcp/></assembly><assembly name='a'><shm/></assembly></site>"
      })
  void theSchemaAndTheReaderBothRefuse(String xml) {
    assertThrows(SAXException.class, () -> validate(xml));
    assertThrows(IOException.class, () -> sites.read(xml));
  }
}
