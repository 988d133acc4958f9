package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.HERE;
import static io.weft.authority.Fixtures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.internal.files.SecretFiles;
import io.weft.trust.Keyring;
import io.weft.trust.Renewal;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyringTest implements Keyring.Listener {
  private static final NodeName NAME = NodeName.parse("a.lyon");
  private static final Authority GRID = Authority.create(HERE);

  @TempDir Path folder;
  private final List<String> said = new ArrayList<>();
  private int writes;

  @Override
  public void check(Ticket replacement) throws ConfigException {
    replacement.chooseName(Optional.of(NAME.toString()));
  }

  @Override
  public void renewed(String news) {
    said.add(news);
  }

  @Override
  public void warn(String warning) {
    said.add(warning);
  }

  private static Ticket invite(String names, Duration lifetime) throws IOException {
    return GRID.invite("lyon", names, "alice", lifetime, List.of());
  }

  private String write(String text) throws IOException {
    Path file = SecretFiles.restrict(Files.writeString(folder.resolve("ticket"), text));
    return Files.setLastModifiedTime(file, FileTime.from(++writes, TimeUnit.DAYS)).toString();
  }

  private void assertSaysOnce(Keyring keyring, String phrase) {
    for (int look = 0; look < 10; look++) {
      keyring.poll(this);
    }
    assertEquals(1, said.size(), said::toString);
    assertTrue(said.getFirst().contains(phrase), said::toString);
    said.clear();
  }

  @Test
  void aBadReplacementIsNamedOnceAndAGoodOneIsTakenUp() throws IOException {
    Ticket first = invite("*", DAY);
    Keyring keyring = Keyring.load(write(first.encode()));
    Map<String, String> bad =
        Map.of(
            "",
            "is empty",
            first.encode().substring(0, 500),
            "cut short",
            invite("b", DAY).encode(),
            "does not allow the name a.lyon",
            GRID.rendezvousTicket().encode(),
            "ticket of a rendezvous",
            Authority.create(HERE).invite("lyon", "*", DAY, List.of()).encode(),
            "another grid");
    for (var one : bad.entrySet()) {
      write(one.getKey());
      assertSaysOnce(keyring, one.getValue());
      assertEquals(first.credential(), keyring.ticket().credential());
    }

    Ticket second = invite("a", DAY);
    Files.delete(folder.resolve("ticket"));
    keyring.poll(this);
    write(second.encode());
    assertSaysOnce(keyring, "now using " + second);
    assertEquals(second.credential(), keyring.ticket().credential());
  }

  @Test
  void aReplacementThatOthersCanReadIsTakenUpOnceItIsPrivate() throws IOException {
    Ticket first = invite("*", DAY);
    Keyring keyring = Keyring.load(write(first.encode()));
    Ticket second = invite("a", DAY);
    Path file = Path.of(write(second.encode()));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
    assertSaysOnce(keyring, "chmod 600");
    assertEquals(first.credential(), keyring.ticket().credential());

    SecretFiles.restrict(file);
    assertSaysOnce(keyring, "now using " + second);
  }

  @Test
  void aRenewalToAnotherOwnerIsTakenUpWithAWarning() throws IOException {
    Keyring keyring = Keyring.load(write(invite("*", DAY).encode()));
    write(GRID.invite("lyon", "*", "bob", DAY, List.of()).encode());
    for (int look = 0; look < 10; look++) {
      keyring.poll(this);
    }
    assertEquals("bob", keyring.ticket().credential().owner());
    assertEquals(2, said.size(), said::toString);
    assertTrue(said.getLast().contains("weft invite --owner alice"), said::toString);
  }

  @Test
  void anExpiryIsAnnouncedEarlyAndNotAtEveryLook() throws IOException {
    Keyring keyring = Keyring.load(write(invite("*", DAY).encode()));
    keyring.poll(this);
    assertEquals(List.of(), said);

    // With the ten minutes by which it is backdated, three are less than a quarter of its life.
    Ticket brief = invite("*", Duration.ofMinutes(3));
    assertSaysOnce(new Keyring(brief), "expires at " + brief.credential().expires());
  }

  @Test
  void aRenewalCountsOnlyOnItsOwnChannelAndForANameThatItAllows() throws Exception {
    Ticket ticket = invite("a", DAY);
    Trust trust = new Trust(GRID.rendezvousTicket());
    Renewal renewal = Renewal.of(ticket, new byte[] {1});

    assertEquals(ticket.credential(), renewal.verify(trust, NAME, new byte[] {1}));
    assertFails(
        CertificateException.class,
        () -> renewal.verify(trust, NAME, new byte[] {2}),
        "did not sign");
    assertFails(
        CertificateException.class,
        () -> renewal.verify(trust, NodeName.parse("b.lyon"), new byte[] {1}),
        "does not allow");
  }
}
