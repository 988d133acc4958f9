package io.weft.authority;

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

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.assertFails;
import static io.weft.authority.Fixtures.nodes;
import static io.weft.authority.Fixtures.ticket;

class ChainTest {
  private static final Instant NOW = Instant.now();
  private static final Instant END = NOW.plus(DAY);
  private static final Grant SERVER = new Grant(Role.RENDEZVOUS, "*", "*");
  private static final Issuer ROOT = Issuer.root(NOW, END.plus(DAY));
  private static final Issuer JOBS = ROOT.issue(nodes("lyon", "job-*"), NOW, END);

  @Test
  void aNarrowerLinkIsAcceptedForWhatItSays() throws GeneralSecurityException {
    Issuer job = JOBS.issue(nodes("lyon", "job-7-*"), NOW, END.minusSeconds(60));
    Credential credential = verify(NOW, job, JOBS);
    assertEquals(job.certificate.getSerialNumber().toString(16), credential.id());
    assertEquals(job.certificate.getNotAfter().toInstant(), credential.expires());
    assertTrue(credential.allows(new NodeName("job-7-a", "lyon")));
    assertFalse(credential.allows(new NodeName("job-8", "lyon")));
  }

  @Test
  void theLongestGrantIsRead() throws GeneralSecurityException {
    Issuer link = ROOT.issue(nodes("s".repeat(63), "n".repeat(63)), NOW, END);
    assertTrue(verify(NOW, link).allows(new NodeName("n".repeat(63), "s".repeat(63))));
  }

  @Test
  void aLinkCannotWidenTheSiteTheNamesOrTheRole() {
    for (Grant wider : List.of(nodes("paris", "job-*"), nodes("lyon", "*"), SERVER)) {
      assertRefused("claims more than its signer", JOBS.issue(wider, NOW, END), JOBS);
    }
  }

  @Test
  void aLinkCannotWinBackWhatItsSignerGaveUp() {
    Issuer narrow = JOBS.issue(nodes("lyon", "job-7"), NOW, END);
    assertRefused("claims more", narrow.issue(nodes("lyon", "job-8"), NOW, END), narrow, JOBS);
  }

  @Test
  void aLinkCannotOutliveItsSigner() {
    assertRefused("lasts until", JOBS.issue(nodes("lyon", "job-7"), NOW, END.plusSeconds(1)), JOBS);
    assertRefused("lasts until", ROOT.issue(nodes("lyon", "*"), NOW, END.plus(DAY).plus(DAY)));
  }

  @Test
  void aRendezvousCannotMakeItselfANode() {
    Issuer server = ROOT.issue(SERVER, NOW, END);
    assertRefused("claims more", server.issue(nodes("lyon", "a"), NOW, END), server);
  }

  @Test
  void aChainHasOneToFourLinks() throws GeneralSecurityException {
    List<Issuer> chain = new ArrayList<>(List.of(JOBS));
    for (int i = 0; i < 4; i++) {
      assertEquals(chain.size(), verify(NOW, chain.toArray(Issuer[]::new)).chain().size());
      chain.addFirst(chain.getFirst().issue(nodes("lyon", "job-*"), NOW, END));
    }
    assertRefused("1 to 4 certificates, not 5", chain.toArray(Issuer[]::new));
    assertRefused("1 to 4 certificates, not 0");
  }

  @Test
  void aChainOfAnotherGridIsNamedAsSuch() {
    assertRefused("another grid", Issuer.root(NOW, END).issue(nodes("lyon", "*"), NOW, END));
  }

  @Test
  void theRootsNameWithoutItsKeyIsNotEnough() {
    Issuer forger = new Issuer(ROOT.certificate, JOBS.key);
    assertRefused("not valid", forger.issue(nodes("paris", "*"), NOW, END));
  }

  @Test
  void theRootItselfIsNoCredential() {
    assertRefused("grants no role", ROOT);
  }

  @Test
  void aClockMayBeTenMinutesBehind() throws GeneralSecurityException {
    assertEquals("lyon", verify(NOW.minusSeconds(600), JOBS).site());
    assertFails(
        CertificateException.class, () -> verify(NOW.minusSeconds(602), JOBS), "not yet valid");
  }

  @Test
  void anExpiredChainNamesItsValidityAndTheLocalTime() {
    assertFails(
        CertificateException.class,
        () -> verify(Instant.parse("2099-01-01T00:00:00Z"), JOBS),
        "has expired",
        JOBS.certificate.getNotAfter().toInstant().toString(),
        "the local time is 2099-01-01T00:00:00Z");
  }

  @Property(seed = "1", tries = 200)
  void aCertificateThatWasChangedInWhatItSaysIsRefused(
      @ForAll @IntRange(min = 8, max = 250) int at, @ForAll @IntRange(max = 7) int bit)
      throws GeneralSecurityException {
    byte[] der = JOBS.certificate.getEncoded();
    der[at] = (byte) (der[at] ^ (1 << bit));
    Trust trust = new Trust(ticket(ROOT, JOBS));
    assertThrows(CertificateException.class, () -> trust.verify(List.of(der)));
  }

  private static void assertRefused(String phrase, Issuer... chain) {
    assertFails(CertificateException.class, () -> verify(NOW, chain), phrase);
  }

  private static Credential verify(Instant now, Issuer... chain) throws GeneralSecurityException {
    List<byte[]> encoded = new ArrayList<>();
    for (Issuer link : chain) {
      encoded.add(link.certificate.getEncoded());
    }
    return new Trust(ticket(ROOT, JOBS), InstantSource.fixed(now)).verify(encoded);
  }
}
