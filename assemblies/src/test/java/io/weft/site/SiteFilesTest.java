package io.weft.site;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SiteFilesTest {
  private static final NodeName NEAR = NodeName.parse("n.paris");
  private static final NodeName FAR = NodeName.parse("f.lyon");

  private final Sites sites = new Sites().withAllDrivers();
  private final Map<String, String> environment = new HashMap<>(Sites.ENVIRONMENT);
  private final List<String> warnings = new ArrayList<>();
  private Path system;
  private Path own;
  private SiteFiles files;

  @BeforeEach
  void nameFiles(@TempDir Path folder) {
    system = folder.resolve("system.xml");
    own = folder.resolve("own.xml");
  }

  private static void write(Path file, String elements) throws IOException {
    Files.writeString(file, "<site>\n" + elements + "</site>");
  }

  private StackPolicy open() throws IOException {
    Optional<Path> given = Optional.of(own).filter(Files::exists);
    files = new SiteFiles(system, Optional.empty(), given, sites, environment);
    return now();
  }

  private StackPolicy open(String policy, String user) throws IOException {
    write(system, policy);
    write(own, user);
    return open();
  }

  private StackPolicy now() {
    return new StackPolicy(files.site(), NodeName.parse("me.paris"), sites);
  }

  private List<Path> refresh() {
    warnings.clear();
    return files.refresh(warnings::add);
  }

  private String refusal(String policy, String user) {
    String message = assertThrows(ConfigException.class, () -> open(policy, user)).getMessage();
    return message.replace(system.getParent() + "/", "");
  }

  private String whyNot(NodeName peer, String stack) {
    return now().whyUnsafe(new StackRequest(peer, "s"), Assembly.parse(stack)).orElse("");
  }

  private boolean isOpen(NodeName peer, String service) {
    return now().whyClosed(new StackRequest(peer, service)).isEmpty();
  }

  @Test
  void theLimitsOfBothFilesHoldWhateverTheUsersRulesName() throws IOException {
    open(
        "<forbid component='SSH, relay'/> <require encryption='true'/>",
        "<forbid component='lz4'/> <require encryption='false'/> <rule use='tcp tls/relay'/>");

    assertEquals("the site policy of me.paris forbids relay", whyNot(NEAR, "tls/relay"));
    assertEquals("the site policy of me.paris forbids lz4", whyNot(NEAR, "lz4/tls/tcp"));
    assertEquals(
        "the site policy of me.paris requires encryption, which rdma lacks", whyNot(NEAR, "rdma"));
    assertEquals("", whyNot(NEAR, "shm") + whyNot(NEAR, "tls/tcp"));
  }

  @Test
  void listsOfComponentsPeersAndServicesOnlyShrink() throws IOException {
    open(
        "<limit component='tls tcp shm' peer='*.lyon x' service='files mpi-*'/>",
        "<limit component='tls tcp lz4' peer='*' service='files web'/>");

    assertEquals("", whyNot(FAR, "tls/tcp"));
    assertTrue(whyNot(FAR, "shm").endsWith("forbids shm"));
    assertTrue(whyNot(FAR, "lz4/tls/tcp").endsWith("forbids lz4"));
    assertTrue(isOpen(FAR, "files") && isOpen(FAR, "weft.ping"));
    assertTrue(isOpen(NodeName.parse("me.paris"), "files"));
    assertFalse(isOpen(NEAR, "files") || isOpen(FAR, "web") || isOpen(FAR, "mpi-1"));
  }

  @Test
  void theUsersRulesChooseAmongThoseOfThePolicy() throws IOException {
    StackPolicy policy =
        open("<rule use='lz4/tls/tcp tls/relay'/>", "<rule peer='f.lyon' use='tls/relay auto'/>");

    assertEquals(
        "[tls/relay, lz4/tls/tcp]", policy.candidates(new StackRequest(FAR, "s")).toString());
    assertEquals(
        "[lz4/tls/tcp, tls/relay]", policy.candidates(new StackRequest(NEAR, "s")).toString());
    assertTrue(whyNot(FAR, "tls/tcp").endsWith("it accepts lz4/tls/tcp, tls/relay"));
    Files.delete(own);
    open();
    assertTrue(whyNot(FAR, "tls/tcp").endsWith("it accepts lz4/tls/tcp, tls/relay"));
  }

  @Test
  void onlyThePolicyCanLetClearTextCrossSites() throws IOException {
    open("", "<rule use='tcp'/>");
    assertTrue(whyNot(FAR, "tcp").startsWith("tcp is not encrypted"));
    open("<rule use='auto tcp'/>", "");
    assertEquals("", whyNot(FAR, "tcp"));
    open("<rule use='auto tcp'/>", "<rule use='tls/tcp'/>");
    assertTrue(whyNot(FAR, "tcp").startsWith("tcp is not encrypted"));
  }

  @Test
  void settingsAreInheritedAndPortsMayBeNarrowed() throws IOException {
    String policy = "<settings><tcp ports='10-20'/><socks proxy='gate'/></settings>";
    open(policy, "<settings><socks password='${PROXY_PASSWORD}'/></settings>");
    assertEquals(Map.of("ports", "10-20"), files.site().settings("tcp"));
    assertEquals(Map.of("proxy", "gate", "password", "pw"), files.site().settings("socks"));

    open(policy, "<settings><tcp ports='12-20'/></settings>");
    assertEquals(Map.of("ports", "12-20"), files.site().settings("tcp"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          <settings><tcp ports='10-20'/></settings> | <settings><tcp ports='10-21'/></settings> | own.xml:2: the ports 10-21 are not within 10-20
          <settings><ssh host='a'/></settings> | <settings><ssh host='b'/></settings> | own.xml:2: the site policy sets host of ssh to another value
          <forbid component='ssh'/> | <settings><ssh host='b'/></settings> | own.xml:2: the site policy forbids ssh
          <forbid component='tunnel'/> | <bootstrap><tls/><tunnel/></bootstrap> | own.xml:2: the site policy forbids tunnel
          <bootstrap><tls/><tunnel/></bootstrap> | <bootstrap><tls/><tcp/></bootstrap> | own.xml:2: the site policy sets <bootstrap> to tls/tunnel
          <forbid component='rely'/> | `` | system.xml:2: unknown component "rely" (did you mean "relay"?)
          <forbid components='ssh'/> | `` | system.xml:2: unknown attribute "components" of <forbid>
          <limit/> | `` | system.xml:2: <limit> says nothing
          <limit service=' '/> | `` | system.xml:2: the list is empty
          <require encryption='yes'/> | `` | system.xml:2: bad value "yes" for encryption
          <limit peer='*.${PARTNER}'/> | `` | system.xml:2: a policy takes variables only in <settings>
          <collectives tune='x'/> | `` | system.xml:2: <collectives> belongs in a user's site file
          <agent><exec/></agent> | `` | system.xml:2: <agent> belongs in a user's site file
          <forbid | `` | system.xml:2: bad XML
          """)
  void aMistakeOrALooseningIsNamedWithItsLine(String policy, String user, String expected) {
    String message = refusal(policy, user);

    assertTrue(message.startsWith(expected), message);
  }

  @Test
  void onlyTheAgentNeedsTheVariablesOfItsElement() throws IOException {
    environment.put("WHAT", "web");
    open("", "<allow service='${ WHAT }' peer='*'/><agent><receive dir='${INBOX}'/></agent>");
    SiteFileText text = SiteFileText.read(own);

    assertEquals(Set.of("WHAT"), text.ruleVariables());
    assertEquals("/in", text.agentServices(Map.of("INBOX", "/in")).getFirst().get("dir"));
    assertThrows(ConfigException.class, () -> text.agentServices(Map.of()));
  }

  @Test
  void aRefusedEditAndNewSettingsStayKnownUntilTheyAreUndone() throws IOException {
    open("", "");
    write(own, "<rul/>");
    for (int i = 0; i < 2; i++) {
      refresh();
      assertThrows(ConfigException.class, files::settingsInForce);
    }
    write(own, "<settings><tcp ports='10-20'/></settings>");
    refresh();
    assertFalse(files.settingsInForce());

    write(own, "<allow service='web' peer='*'/>");
    refresh();
    assertTrue(files.settingsInForce());
  }

  @Test
  void variablesCannotBringBackAForbiddenGateway() throws IOException {
    environment.put("https_proxy", "gate:3128");
    open("<forbid component='http-proxy ssh tcp'/>", "");
    assertEquals("tls/tcp", files.site().bootstrap().toString());

    environment.put("WEFT_SSH", "login");
    assertEquals(
        "--ssh or WEFT_SSH: the site policy forbids ssh", refusal("<forbid component='ssh'/>", ""));
  }

  @Test
  void aPolicyThatMayBeHiddenIsNotTakenForAbsent() throws IOException {
    Files.createSymbolicLink(system, system.resolveSibling("unmounted"));

    assertThrows(ConfigException.class, this::open);
  }

  @Test
  void aBadEditOrARemovalKeepsTheOldRulesAndWarnsOnce() throws IOException {
    open("<limit service='a'/>", "");
    assertEquals(List.of(), refresh());

    for (Executable edit :
        List.<Executable>of(() -> write(system, "<limit"), () -> Files.delete(system))) {
      assertDoesNotThrow(edit);
      assertEquals(List.of(), refresh());
      assertTrue(warnings.getFirst().contains("keeps the rules"), warnings::toString);
      refresh();
      assertEquals(List.of(), warnings);
      assertFalse(isOpen(FAR, "b"));
    }
    write(system, "<limit service='b'/>");
    assertEquals(List.of(system), refresh());
    assertTrue(isOpen(FAR, "b"));
  }

  @Test
  void aUsersBrokenOrConflictingFileDoesNotHoldBackANewPolicy() throws IOException {
    write(own, "<settings><ssh host='login'/></settings>");
    open();
    assertEquals("tls/ssh", files.site().bootstrap().toString());
    write(own, "<broken");
    write(system, "<forbid component='ssh'/>");

    assertEquals(List.of(system), refresh());
    assertTrue(whyNot(FAR, "tls/ssh").endsWith("forbids ssh"));
    assertEquals("tls/tcp", files.site().bootstrap().toString());
  }

  @Test
  void anEditThatThePolicyRefusedAppliesOnceItGivesWayAndSettingsWait() throws IOException {
    open("<settings><tcp ports='10-20'/></settings>", "");
    write(own, "<settings><tcp ports='30-40'/></settings> <limit service='a'/>");
    assertEquals(List.of(), refresh());
    write(system, "");

    assertEquals(List.of(system, own), refresh());
    assertFalse(isOpen(FAR, "b"));
    assertTrue(warnings.getLast().endsWith("apply only after a restart"), warnings::toString);
    assertEquals(Map.of("ports", "10-20"), files.site().settings("tcp"));
  }
}
