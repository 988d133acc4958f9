package io.weft.site;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Access;
import io.weft.NodeName;
import io.weft.internal.text.Glob;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StackPolicyTest {
  static final String AUTO =
      "[shm, unix, tls/tcp, tls/reverse, tls/splice, tls/socks, tls/http-proxy, tls/ssh, tls/relay]";
  static final String AUTO_BETWEEN_SITES = AUTO.replace("tls/", "mux/resume/tls/");
  static final String AUTO_FOR_FILES =
      AUTO.replace("tls/", "resume/parallel/tls/").replaceAll("/tls/(ssh|relay)", ":lanes=1$0");

  /** Inside a site, direct links need no more, and every other path is taken as between sites. */
  static String insideASite(String betweenSites) {
    return betweenSites.replace("unix, ", "unix, tls/tcp, tls/reverse, ");
  }

  private final Sites sites = new Sites();

  private StackPolicy policy(String body) throws IOException {
    SiteConfig site = sites.read("<site>" + body + "</site>");
    sites.asked.clear();
    return new StackPolicy(site, NodeName.parse("me.paris"), sites);
  }

  private static StackRequest request(String peer, String service) {
    return new StackRequest(NodeName.parse(peer), service);
  }

  private static String candidates(StackPolicy policy, String peer, String service) {
    return policy.candidates(request(peer, service)).toString();
  }

  @Test
  void theFirstMatchingRuleWinsAndNoMatchMeansAuto() throws IOException {
    StackPolicy policy =
        policy(
            "<rule peer='*.lyon' service='file?' use='lz4/tls/tcp'/><rule peer='*.lyon' use='tcp'/>");

    assertEquals("[lz4/tls/tcp]", candidates(policy, "a.lyon", "files"));
    assertEquals("[tcp]", candidates(policy, "a.lyon", "Files"));
    assertEquals(AUTO_FOR_FILES, candidates(policy, "a.nice", "files"));
    assertEquals(AUTO_BETWEEN_SITES, candidates(policy, "a.nice", "other"));
    assertEquals(Set.of(), sites.asked);
  }

  @Test
  void aCallerOfManyConnectionsTriesASharedLinkFirstUnlessARuleSaysOtherwise() throws IOException {
    StackPolicy policy = policy("<rule service='db' use='tls/tcp auto'/>");

    assertEquals(
        AUTO_BETWEEN_SITES.replace("]", ", tls/tcp, tls/reverse]"),
        policy.candidatesPreferringShared(request("a.paris", "web")).toString());
    assertEquals(
        AUTO_BETWEEN_SITES, policy.candidatesPreferringShared(request("a.nice", "web")).toString());
    assertEquals(
        "tls/tcp",
        policy.candidatesPreferringShared(request("a.paris", "db")).getFirst().toString());
  }

  @Test
  void aRuleAppliesOnlyWhereOneOfItsPathsExists(@TempDir Path folder) throws IOException {
    String rules = "<rule if-exists='%1$s/a %1$s/b' use='tcp'/><rule use='shm'/>".formatted(folder);
    assertEquals("[shm]", candidates(policy(rules), "a.paris", "files"));

    Files.createFile(folder.resolve("b"));

    assertEquals("[tcp]", candidates(policy(rules), "a.paris", "files"));
  }

  @Test
  void theBulkStreamsOfExecGetTheStacksOfFiles() throws IOException {
    assertEquals(AUTO_FOR_FILES, candidates(policy(""), "a.nice", Access.Exec.BULK_SERVICE));
    assertEquals(AUTO_BETWEEN_SITES, candidates(policy(""), "a.nice", Access.Exec.SERVICE));
  }

  @ParameterizedTest
  @CsvSource({"files, true", "*, true", "exe? weft.*, true", "files exec, false"})
  void aLimitOnServicesForbidsExecUnlessItNamesIt(String listed, boolean closed)
      throws IOException {
    StackPolicy policy = policy("<limit service='" + listed + "'/>");

    assertEquals(closed, policy.whyClosed(request("a.nice", Access.Exec.SERVICE)).isPresent());
    assertEquals(closed, policy.whyClosed(request("a.nice", Access.Exec.BULK_SERVICE)).isPresent());
  }

  @Test
  void aRuleServesOneChannel() throws IOException {
    StackPolicy policy =
        policy("<rule peer='a' use='tcp'/><rule channel='control' peer='b' use='tcp'/>");

    assertEquals(AUTO, candidates(policy, "a.paris", null));
    assertEquals("[tcp]", candidates(policy, "b.paris", null));
    assertEquals(insideASite(AUTO_FOR_FILES), candidates(policy, "b.paris", "files"));
  }

  @Test
  void autoIsExpandedInPlaceWithNoRepeats() throws IOException {
    StackPolicy policy =
        policy(
            "<rule use='tls/relay bulk auto tcp shm auto'/>"
                + "<assembly name='bulk'><stripe lanes='2'/><tcp/></assembly>");

    assertEquals(
        insideASite(AUTO_BETWEEN_SITES)
            .replace("[", "[tls/relay, stripe:lanes=2/tcp, ")
            .replace("]", ", tcp]"),
        candidates(policy, "a.paris", "x"));
  }

  @ParameterizedTest
  @CsvSource({
    "a.paris, echo, tcp, true",
    "a.paris, , tcp, true",
    "a.paris, echo, relay, false",
    "a.paris, echo, tls, false",
    "a.nice, files, tls/tcp, true",
    "a.nice, files, lz4/shm, true",
    "a.nice, files, tcp, false",
    "a.lyon, files, tcp, true",
    "a.lyon, files, lz4/tcp, false",
    "a.lyon, echo, tcp, false",
    "a.lyon, , tcp, false",
    "first.lyon, files, tcp, false"
  })
  void plainTextCrossesSitesOnlyIfTheMatchingRuleNamesTheStack(
      String peer, String service, String stack, boolean safe) throws IOException {
    StackPolicy policy =
        policy(
            "<rule peer='first.lyon' use='auto'/><rule peer='*.lyon' service='files' use='tcp auto'/>");

    assertEquals(safe, policy.whyUnsafe(request(peer, service), Assembly.parse(stack)).isEmpty());
  }

  @Test
  void aPeerOfThisSiteBeyondANatGetsTheStacksOfOtherSitesAndNoPlainOne() throws IOException {
    StackPolicy policy = policy("<rule service='plain' use='tcp'/>");
    NodeName peer = NodeName.parse("a.paris");

    assertEquals(
        AUTO_BETWEEN_SITES,
        policy.candidates(new StackRequest(peer, "x", Locality.TRANSLATED)).toString());
    assertEquals(
        AUTO_FOR_FILES,
        policy.candidates(new StackRequest(peer, "files", Locality.TRANSLATED)).toString());
    assertTrue(
        policy
            .whyUnsafe(new StackRequest(peer, "plain", Locality.TRANSLATED), Assembly.parse("tcp"))
            .isPresent());
  }

  @Test
  void anAcceptorTakesOnlyThePlainStacksAndMediaThatItsRuleNames() throws IOException {
    sites.withAllDrivers();
    StackPolicy policy = policy("<rule service='a' use='tcp ucx:via=fabric auto'/>");

    for (String stack : List.of("tcp", "ucx:via=fabric", "shm", "lz4/tls/tcp")) {
      assertEquals(
          Optional.empty(), policy.whyPlainRefused(request("a.paris", "a"), Assembly.parse(stack)));
    }
    for (String stack : List.of("lz4/tcp", "reverse", "ucx:via=tcp", "ucx")) {
      assertTrue(
          policy.whyPlainRefused(request("a.paris", "a"), Assembly.parse(stack)).isPresent(),
          stack);
    }
    assertTrue(policy.whyPlainRefused(request("a.paris", "b"), Assembly.parse("tcp")).isPresent());
  }

  @Test
  void theBuiltInRulesOfAFabricHostNameItsFabricsForRoutedPeersAlone() {
    StackRule fabric =
        new StackRule(
            PeerPatterns.parse("?*"), Glob.ANY, "/", List.of(Assembly.parse("ucx:via=fabric")), 1);
    StackRule others =
        new StackRule(
            PeerPatterns.parse("*"),
            Glob.ANY,
            "/",
            List.of(Assembly.parse("tls/tcp")),
            StackRule.NO_AUTO);
    AutoRules rules = new AutoRules(List.of(fabric, others), "paris");
    StackRequest routed = request("a.paris", "x");
    Assembly.Layer driver = fabric.stacks().getFirst().driver();

    assertEquals("[ucx:via=fabric, tls/tcp]", rules.ruleFor(routed).stacks().toString());
    assertTrue(rules.namesBare(routed, driver));
    assertFalse(rules.namesBare(routed, Assembly.parse("ucx:via=tcp").driver()));
    assertFalse(rules.namesBare(new StackRequest(routed.peer(), "x", Locality.TRANSLATED), driver));
    assertFalse(rules.namesBare(request("a.lyon", "x"), driver));
  }

  @Test
  void anUnsafeStackIsToldWhoseFileLacksIt() throws IOException {
    assertEquals(
        Optional.of(
            "tcp is not encrypted, so between the sites paris and lyon both site files must name it"
                + " in their rule for the service \"files\", and that of me.paris does not"),
        policy("").whyUnsafe(request("a.lyon", "files"), Assembly.parse("tcp")));
  }

  @Test
  void checkingASoundStackAsksOnlyForItsComponents() throws IOException {
    StackPolicy policy = policy("");

    assertEquals(
        Optional.empty(), policy.whyUnsafe(request("a.lyon", "x"), Assembly.parse("tls/tcp")));
    assertEquals(Set.of("tcp", "tls"), sites.asked);
  }

  @Test
  void aRuleWithoutAutoAcceptsOnlyItsOwnComponents() throws IOException {
    StackPolicy policy =
        policy("<rule service='a' use='shm:size=1m tls/tcp'/><rule service='b' use='shm auto'/>");
    Assembly other = Assembly.parse("lz4/tls/tcp");

    assertEquals(
        Optional.of(
            "the site file of me.paris does not accept lz4/tls/tcp for the service \"a\";"
                + " it accepts shm, tls/tcp"),
        policy.whyUnlisted(request("a.lyon", "a"), other));
    assertEquals(
        Optional.empty(),
        policy.whyUnlisted(request("a.lyon", "a"), Assembly.parse("shm:size=8k")));
    assertEquals(Optional.empty(), policy.whyUnlisted(request("a.lyon", "b"), other));
    assertEquals(Optional.empty(), policy.whyUnlisted(request("a.lyon", "c"), other));
  }
}
