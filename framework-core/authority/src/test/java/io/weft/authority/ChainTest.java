package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.assertFails;
import static io.weft.authority.Fixtures.nodes;
import static io.weft.authority.Fixtures.ticket;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.Role;
import io.weft.trust.Trust;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class ChainTest {
  private final Instant issued = Instant.now();
  private final Instant end = issued.plus(DAY);
  private static final Grant SERVER = new Grant(Role.RENDEZVOUS, "*", "*");
  private final Issuer root = Issuer.root(issued, end.plus(DAY));
  private final Issuer jobs = root.issue(nodes("lyon", "job-*"), issued, end);

  @Test
  void aNarrowerLinkIsAcceptedForWhatItSays() throws GeneralSecurityException {
    Issuer job = jobs.issue(nodes("lyon", "job-7-*"), issued, end.minusSeconds(60));
    Credential credential = verify(issued, job, jobs);
    assertEquals(job.certificate.getSerialNumber().toString(16), credential.id());
    assertEquals(job.certificate.getNotAfter().toInstant(), credential.expires());
    assertTrue(credential.allows(new NodeName("job-7-a", "lyon")));
    assertFalse(credential.allows(new NodeName("job-8", "lyon")));
  }

  @Test
  void theLongestGrantIsRead() throws GeneralSecurityException {
    Issuer link = root.issue(nodes("s".repeat(63), "n".repeat(63)), issued, end);
    assertTrue(verify(issued, link).allows(new NodeName("n".repeat(63), "s".repeat(63))));
  }

  @Test
  void aLinkCannotWidenTheSiteTheNamesOrTheRole() {
    for (Grant wider : List.of(nodes("paris", "job-*"), nodes("lyon", "*"), SERVER)) {
      assertRefused("claims more than its signer", jobs.issue(wider, issued, end), jobs);
    }
  }

  @Test
  void aLinkCannotWinBackWhatItsSignerGaveUp() {
    Issuer narrow = jobs.issue(nodes("lyon", "job-7"), issued, end);
    assertRefused("claims more", narrow.issue(nodes("lyon", "job-8"), issued, end), narrow, jobs);
  }

  @Test
  void aLinkCannotOutliveItsSigner() {
    assertRefused(
        "lasts until", jobs.issue(nodes("lyon", "job-7"), issued, end.plusSeconds(1)), jobs);
    assertRefused("lasts until", root.issue(nodes("lyon", "*"), issued, end.plus(DAY).plus(DAY)));
  }

  @Test
  void aRendezvousCannotMakeItselfANode() {
    Issuer server = root.issue(SERVER, issued, end);
    assertRefused("claims more", server.issue(nodes("lyon", "a"), issued, end), server);
  }

  @Test
  void aChainHasOneToFourLinks() throws GeneralSecurityException {
    List<Issuer> chain = new ArrayList<>(List.of(jobs));
    for (int i = 0; i < 4; i++) {
      assertEquals(chain.size(), verify(issued, chain.toArray(Issuer[]::new)).chain().size());
      chain.addFirst(chain.getFirst().issue(nodes("lyon", "job-*"), issued, end));
    }
    assertRefused("1 to 4 certificates, not 5", chain.toArray(Issuer[]::new));
    assertRefused("1 to 4 certificates, not 0");
  }

  @Test
  void aChainOfAnotherGridIsNamedAsSuch() {
    assertRefused("another grid", Issuer.root(issued, end).issue(nodes("lyon", "*"), issued, end));
  }

  @Test
  void theRootsNameWithoutItsKeyIsNotEnough() {
    Issuer forger = new Issuer(root.certificate, jobs.key);
    assertRefused("not valid", forger.issue(nodes("paris", "*"), issued, end));
  }

  @Test
  void theRootItselfIsNoCredential() {
    assertRefused("grants no role", root);
  }

  @Test
  void aClockMayBeTenMinutesBehind() throws GeneralSecurityException {
    assertEquals("lyon", verify(issued.minusSeconds(600), jobs).site());
    assertFails(
        CertificateException.class, () -> verify(issued.minusSeconds(602), jobs), "not yet valid");
  }

  @Test
  void anExpiredChainNamesItsValidityAndTheLocalTime() {
    assertFails(
        CertificateException.class,
        () -> verify(Instant.parse("2099-01-01T00:00:00Z"), jobs),
        "has expired",
        jobs.certificate.getNotAfter().toInstant().toString(),
        "the local time is 2099-01-01T00:00:00Z");
  }

  @Property(seed = "1", tries = 200)
  void aCertificateThatWasChangedInWhatItSaysIsRefused(
      @ForAll @IntRange(min = 8, max = 250) int at, @ForAll @IntRange(max = 7) int bit)
      throws GeneralSecurityException {
    byte[] der = jobs.certificate.getEncoded();
    der[at] = (byte) (der[at] ^ (1 << bit));
    Trust trust = new Trust(ticket(root, jobs));
    assertThrows(CertificateException.class, () -> trust.verify(List.of(der)));
  }

  private void assertRefused(String phrase, Issuer... chain) {
    assertFails(CertificateException.class, () -> verify(issued, chain), phrase);
  }

  private Credential verify(Instant now, Issuer... chain) throws GeneralSecurityException {
    List<byte[]> encoded = new ArrayList<>();
    for (Issuer link : chain) {
      encoded.add(link.certificate.getEncoded());
    }
    return new Trust(ticket(root, jobs), InstantSource.fixed(now)).verify(encoded);
  }

  @Test
  void aDerivedTicketCannotClaimAnotherOwner() throws GeneralSecurityException {
    Grant asBob = new Grant(Role.NODE, "lyon", "job-7", "bob");
    Issuer alice = root.issue(new Grant(Role.NODE, "lyon", "*", "Alice"), issued, end);
    assertEquals("alice", verify(issued, alice.issue(asBob, issued, end), alice).owner());
    assertEquals(
        verify(issued, jobs).id(), verify(issued, jobs.issue(asBob, issued, end), jobs).owner());
  }
}
