package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.HERE;
import static io.weft.authority.Fixtures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationList;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CRLException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RevokerTest {
  @TempDir Path folder;
  private Authority grid;
  private Revoker revoker;

  @BeforeEach
  void makeGrid() throws IOException {
    grid = Authority.init(folder.resolve("grid"), HERE);
    revoker = grid.revoker();
  }

  private Ticket invite() throws IOException {
    return grid.invite("lyon", "job-*", DAY, List.of());
  }

  private RevocationList revoke(Ticket ticket) throws IOException {
    return revoker.revoke(List.of(revoker.idOf(ticket)));
  }

  private static List<String> ids(int from, int count) {
    return IntStream.range(from, from + count).mapToObj(i -> "7f%014x".formatted(i)).toList();
  }

  @Test
  void aListCoversWhatDerivesFromATicketButNotWhatItDerivesFrom() throws Exception {
    Ticket parent = invite();
    Ticket child = Derivation.derive(parent, "job-7-*", DAY);
    Ticket grandchild = Derivation.derive(child, "job-7-1", DAY);
    Keyring keyring = new Keyring(grid.rendezvousTicket());
    keyring.learn(revoke(child));

    keyring.trust().verify(parent.credential().encoded());
    assertFails(
        CertificateException.class,
        () -> keyring.trust().verify(child.credential().encoded()),
        child.credential().id() + " has been revoked;");
    assertFails(
        CertificateException.class,
        () -> keyring.trust().verify(grandchild.credential().encoded()),
        "revoked with " + child.credential().id());
  }

  @Test
  void anOlderOrForgedListChangesNothing() throws Exception {
    Ticket stolen = invite();
    RevocationList first = revoke(invite());
    RevocationList second = revoke(stolen);
    Keyring keyring = new Keyring(grid.rendezvousTicket());
    assertTrue(keyring.learn(second));
    assertFalse(keyring.learn(first));
    assertFalse(keyring.learn(second));

    X509Certificate root = stolen.authorities().roots().getFirst();
    for (X509Certificate signer : List.of(root, stolen.credential().chain().getFirst())) {
      RevocationList forged = new Issuer(signer, stolen.key()).revoke(BigInteger.TEN, Map.of());
      assertFails(CRLException.class, () -> keyring.learn(forged), "not signed by an authority");
    }
    assertEquals(List.of(second), keyring.revocations().lists());
  }

  @Test
  void aDamagedListIsNeverBelieved() throws Exception {
    RevocationList list = revoke(invite());
    Random random = new Random(8);
    for (int round = 0; round < 200; round++) {
      byte[] bytes = list.encode();
      bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
      try {
        RevocationList read = RevocationList.decode(bytes);
        grid.rendezvousTicket().authorities().verify(read);
        // The bit was one of the envelope that no signature covers.
        assertEquals(list.entries(), read.entries());
        assertEquals(list.number(), read.number());
      } catch (CRLException refused) {
        assertNotNull(refused.getMessage());
      }
    }
  }

  @Test
  void revocationsAtOnceLoseNothingAndARepeatKeepsTheNumber() throws Exception {
    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Callable<RevocationList>> calls = new ArrayList<>();
      ids(0, 6)
          .forEach(
              id ->
                  calls.add(
                      () -> Authority.open(folder.resolve("grid")).revoker().revoke(List.of(id))));
      for (Future<RevocationList> call : threads.invokeAll(calls)) {
        call.get();
      }
    }
    RevocationList list = revoker.revoke(ids(0, 2));
    assertEquals(BigInteger.valueOf(6), list.number());
    assertEquals(6, list.entries().size());
  }

  @Test
  void aFolderFromABackupCatchesUp() throws Exception {
    revoker.revoke(ids(0, 1));
    RevocationList published = revoker.revoke(ids(1, 1));
    Files.delete(folder.resolve("grid/revoked.crl"));
    revoker.revoke(ids(2, 1));

    RevocationList merged = revoker.catchUpWith(published);
    assertEquals(BigInteger.valueOf(3), merged.number());
    assertEquals(3, merged.entries().size());
    assertEquals(merged, revoker.catchUpWith(published));
  }

  @Test
  void aFullListDropsExpiredTicketsAndThenRefuses() throws Exception {
    Ticket old = invite();
    Path record = folder.resolve("grid/issued").resolve(old.credential().id());
    Files.writeString(
        record, Files.readString(record).replaceAll("expires=.*", "expires=2020-01-01T00:00:00Z"));
    revoke(old);

    RevocationList full = revoker.revoke(ids(0, Revoker.MAX_ENTRIES));
    assertEquals(Revoker.MAX_ENTRIES, full.entries().size());
    assertFails(ConfigException.class, () -> revoke(invite()), "a list holds 2000 tickets");
    assertEquals(Optional.of(full), revoker.list());
  }

  @Test
  void aTicketOfAnotherGridAndADamagedListAreNamed() throws Exception {
    assertFails(
        ConfigException.class,
        () -> revoke(Authority.create(HERE).rendezvousTicket()),
        "another grid");
    Files.writeString(folder.resolve("grid/revoked.crl"), "");
    assertFails(ConfigException.class, () -> revoke(invite()), "revoked.crl", "is damaged");
  }

  @Test
  void aDerivedTicketOnlyNarrowsAndTheChainIsBounded() throws Exception {
    Ticket ticket = invite();
    assertFails(
        ConfigException.class, () -> Derivation.derive(invite(), "*", DAY), "not all among job-*");
    assertFails(
        ConfigException.class,
        () -> Derivation.derive(invite(), "job-1", Duration.ZERO),
        "must last");
    Instant end = ticket.credential().expires();
    for (int link = 1; link < Credential.MAX_LINKS; link++) {
      ticket = Derivation.derive(ticket, "job-1*", DAY.multipliedBy(9));
    }
    Ticket last = ticket;
    assertEquals(
        end, new Trust(grid.rendezvousTicket()).verify(last.credential().encoded()).expires());
    assertFails(
        ConfigException.class, () -> Derivation.derive(last, "job-1", DAY), "which is the limit");
  }
}
