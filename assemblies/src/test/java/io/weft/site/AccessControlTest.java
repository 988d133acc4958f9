package io.weft.site;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.NodeName;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The node is me.paris, and belongs to alice. */
class AccessControlTest {
  private static final NodeName SELF = NodeName.parse("me.paris");
  private static final Caller COLLEAGUE = caller("c.paris", "carol");
  private static final Caller OWN_LAPTOP = caller("laptop.home", "alice");
  private static final Caller GUEST = caller("g.lyon", "guest");
  private static final Access JOB = new Access.Owners(List.of(), "--with");

  private SiteConfig site = SiteConfig.builtIn();
  private Optional<String> option = Optional.empty();

  private static Caller caller(String name, String owner) {
    return new Caller(NodeName.parse(name), owner, false, false);
  }

  private static SiteConfig read(String elements) throws IOException {
    return new Sites().read("<site>" + elements + "</site>");
  }

  private String refusal(Caller caller, String service, Access access) throws IOException {
    return new AccessControl(SELF, option)
        .whyRefused(site, "alice", caller, service, access)
        .orElse("");
  }

  private boolean admits(Caller caller, String service, Access access) throws IOException {
    return refusal(caller, service, access).isEmpty();
  }

  private boolean admits(Caller caller, String service) throws IOException {
    return admits(caller, service, Access.DEFAULT);
  }

  @Test
  void aServiceIsOpenToTheSameSiteAndTheSameOwner() throws IOException {
    assertTrue(admits(COLLEAGUE, "web") && admits(OWN_LAPTOP, "web"));
    assertTrue(refusal(GUEST, "web", Access.DEFAULT).contains("--allow g.lyon"));
    assertTrue(admits(GUEST, "weft.ping", new Access.Everyone()));
  }

  @Test
  void aProgramsPortsAreOpenToTheOwnerAndThePartsButNotToTheSite() throws IOException {
    Access ports = new Access.Program((name, owner) -> (name + owner).equals("g.lyonguest"));
    assertTrue(admits(OWN_LAPTOP, "80", ports) && admits(GUEST, "80", ports));
    assertFalse(admits(caller("g.lyon", "other"), "80", ports));
    assertTrue(refusal(COLLEAGUE, "80", ports).contains("--allow c.paris"));
    option = Optional.of("c");
    assertTrue(admits(COLLEAGUE, "80", ports));
    site = read("<allow service='80' peer='*.rome'/>");
    assertTrue(admits(caller("x.rome", "other"), "80", ports));
    assertFalse(admits(GUEST, "80", ports) || admits(COLLEAGUE, "80", ports));
  }

  private static Access exec(String from, String... onlyNode) {
    return new Access.Exec(
        Access.Owners.parse(from, "--exec-from"), Stream.of(onlyNode).findFirst());
  }

  @Test
  void execIsOpenToTheSameOwnerUnlessTheTicketIsNarrower() throws IOException {
    Caller derived = new Caller(OWN_LAPTOP.name(), "alice", false, true);

    assertTrue(admits(OWN_LAPTOP, "exec", exec("")));
    assertTrue(refusal(COLLEAGUE, "exec", exec("")).endsWith("--exec-from 'carol'"));
    assertTrue(refusal(derived, "exec", exec("carol")).endsWith("--exec-from 'alice'"));
    assertTrue(admits(COLLEAGUE, "exec", exec("Carol")) && admits(derived, "exec", exec("alice")));
  }

  @Test
  void allowNarrowsExecAndNeverGrantsIt() throws IOException {
    option = Optional.of("*.*");
    site = read("<allow service='exec' peer='*.lyon ?*'/>");

    assertFalse(admits(GUEST, "exec", exec("")) || admits(OWN_LAPTOP, "exec", exec("")));
    assertTrue(admits(GUEST, "exec", exec("guest")));
  }

  @Test
  void inAJobOnlyTheLauncherRunsCommandsAndItsNameAloneIsNotEnough() throws IOException {
    assertTrue(admits(OWN_LAPTOP, "exec", exec("guest", "laptop.home")));
    assertFalse(admits(GUEST, "exec", exec("guest", "laptop.home")));
    assertFalse(admits(GUEST, "exec", exec("", "g.lyon")));
  }

  @Test
  void theOptionWidensServicesAndNothingElse() throws IOException {
    option = Optional.of("*.oslo,*.lyon");

    assertTrue(admits(GUEST, "web") && admits(COLLEAGUE, "web"));
    assertFalse(admits(caller("g.nice", "guest"), "web") || admits(GUEST, "job", JOB));
  }

  @Test
  void aSiteGivenAsANodeGetsAHintAndABadPatternAnError() throws IOException {
    option = Optional.of("lyon");
    assertTrue(refusal(GUEST, "web", Access.DEFAULT).endsWith("the whole site is \"*.lyon\""));

    option = Optional.of("a.b.c.d");
    assertThrows(ConfigException.class, () -> admits(GUEST, "web"));
  }

  @ParameterizedTest
  @CsvSource({
    "*, a.lyon, true",
    "?*, a.paris, true",
    "?*, a.lyon, false",
    "worker-*, worker-1.paris, true",
    "worker-*, worker-1.lyon, false",
    "lyon, a.lyon, false",
    "*lyon, a.lyon, false",
    "*.lyon, a.lyon2, false",
    "a.*, a.nice, true",
    "A.Lyon.weft, a.lyon, true",
    "b *.nice a.lyon, a.lyon, true",
    "'b,a', a.paris, true"
  })
  void peerPatternsMatch(String pattern, String peer, boolean matches) throws IOException {
    site = read("<allow service='*' peer='" + pattern + "'/>");

    assertEquals(matches, admits(caller(peer, "guest"), "files"));
  }

  @Test
  void matchingAllowsAddUpAndDecideAlone() throws IOException {
    site = read("<allow service='files' peer='*.lyon'/><allow service='f*' peer='b'/>");
    option = Optional.of("*.*");

    assertTrue(admits(GUEST, "files") && admits(caller("b.paris", "bob"), "files"));
    assertFalse(admits(COLLEAGUE, "files") || admits(OWN_LAPTOP, "files"));
    assertTrue(refusal(GUEST, "fonts", Access.DEFAULT).contains("<allow>"));
    assertTrue(admits(GUEST, "echo"));
  }

  @ParameterizedTest
  @CsvSource({"Files, files", "files, FILES", "mpi-job-CG, mpi-job-cg"})
  void anAllowMatchesInAnyLetterCase(String written, String service) throws IOException {
    site = read("<allow service='" + written + "' peer='*.lyon'/>");

    assertTrue(admits(GUEST, service));
    assertFalse(admits(COLLEAGUE, service));
  }

  @Test
  void aPolicyOnlyNarrows() throws IOException {
    site =
        read("<allow service='a' peer='*'/>")
            .under(read("<allow service='a' peer='?*'/> <allow service='b' peer='*'/>"));

    assertTrue(admits(COLLEAGUE, "a") && admits(OWN_LAPTOP, "b"));
    assertTrue(refusal(GUEST, "a", Access.DEFAULT).startsWith("its site policy"));
    assertFalse(admits(GUEST, "b"));
  }

  @Test
  void aJobIsOpenToListedOwnersAndAnAllowOnlyNarrowsIt() throws IOException {
    assertTrue(admits(OWN_LAPTOP, "job", JOB));
    assertTrue(refusal(COLLEAGUE, "job", JOB).endsWith("--with 'carol'"));
    assertTrue(admits(COLLEAGUE, "job", Access.Owners.parse("bob, Carol", "--with")));

    site = read("<allow service='job' peer='?*'/>");
    assertFalse(admits(COLLEAGUE, "job", JOB) || admits(OWN_LAPTOP, "job", JOB));
  }

  @Test
  void aListOfOwnersTakesSubjectsAndNoPattern() {
    assertEquals(
        List.of("a", "b", "CN=C D,O=X", "e"),
        Access.Owners.parse("a,b; CN=C D,O=X ;e,", "--with").others());
    assertThrows(IllegalArgumentException.class, () -> Access.Owners.parse("a*", "--with"));
  }

  @Test
  void aCallbackReachesOnlyServicesThatTakeThem() throws IOException {
    Caller called = new Caller(GUEST.name(), GUEST.owner(), true, false);

    assertTrue(admits(called, "1099", Access.WITH_CALLBACKS));
    assertFalse(admits(called, "web") || admits(GUEST, "1099", Access.WITH_CALLBACKS));
  }

  @Test
  void aHelperServiceIsOpenToTheUsersOfItsServices() throws IOException {
    site = read("<allow service='*' peer='?*'/> <allow service='80' peer='*.lyon'/>");

    assertTrue(admits(GUEST, "weft.why", new Access.UsersOf(List.of("22", "80"))));
    assertFalse(admits(GUEST, "weft.why", new Access.UsersOf(List.of("22"))));
  }
}
