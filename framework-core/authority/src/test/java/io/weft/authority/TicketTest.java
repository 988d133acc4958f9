package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.HERE;
import static io.weft.authority.Fixtures.assertFails;
import static io.weft.authority.Fixtures.nodes;
import static io.weft.authority.Fixtures.ticket;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.internal.text.Glob;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.zip.CRC32;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class TicketTest {
  private static final Authority GRID = Authority.create(HERE);
  private final Instant issued = Instant.now();
  private final Issuer root = Issuer.root(issued, issued.plus(DAY.multipliedBy(1000)));

  @Test
  void aLoadedTicketIsTheOneThatWasIssued() throws IOException {
    Ticket issued = GRID.invite("Lyon", "Job-*", DAY, List.of());
    Ticket loaded = Ticket.load(issued.encode());
    assertTrue(issued.encode().matches("weft1\\.[\\w-]+"));
    assertEquals(issued.credential(), loaded.credential());
    assertEquals(HERE, loaded.rendezvous());
    assertEquals("ticket " + issued.credential().id() + " for nodes job-*.lyon", loaded.toString());
    byte[] data = {1, 2, 3};
    assertTrue(issued.credential().signed(data, loaded.sign(data)));
  }

  @Test
  void aSignatureHoldsOnlyForItsDataAndItsTicket() throws IOException {
    Ticket ticket = GRID.invite("lyon", "*", DAY, List.of());
    byte[] data = {1};
    assertFalse(ticket.credential().signed(new byte[] {2}, ticket.sign(data)));
    assertFalse(ticket.credential().signed(data, GRID.rendezvousTicket().sign(data)));
    assertFalse(ticket.credential().signed(data, new byte[0]));
  }

  @Test
  void aKeyOfAnotherCertificateIsRefused() {
    Issuer link = root.issue(nodes("lyon", "*"), issued, issued.plus(DAY));
    assertFails(
        InvalidKeyException.class,
        () -> ticket(root, new Issuer(link.certificate, root.key)),
        "does not belong");
  }

  @Property(seed = "1", tries = 500)
  void damageBehindAGoodChecksumIsRefusedOrLeavesAReadableTicket(@ForAll long seed)
      throws ConfigException {
    byte[] bytes = Base64.getUrlDecoder().decode(GRID.rendezvousTicket().encode().substring(6));
    Random random = new Random(seed);
    int length = bytes.length - Integer.BYTES;
    bytes[random.nextInt(length)] = (byte) random.nextInt();
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, length);
    ByteBuffer.wrap(bytes).putInt(length, (int) crc.getValue());
    Ticket loaded;
    try {
      loaded = Ticket.load("weft1." + Base64.getUrlEncoder().encodeToString(bytes));
    } catch (ConfigException refused) {
      assertTrue(refused.getMessage().startsWith("the ticket cannot be used: "));
      return;
    }
    assertEquals(loaded.credential(), Ticket.load(loaded.encode()).credential());
  }

  @Test
  void aWantedNameMustFitTheSiteAndThePattern() throws IOException {
    Ticket ticket = GRID.invite("lyon", "job-*", DAY, List.of());
    assertEquals("job-1.lyon", ticket.chooseName(Optional.of("Job-1")).toString());
    assertEquals("job-1.lyon", ticket.chooseName(Optional.of("job-1.lyon")).toString());
    for (String name : List.of("db", "job-1.paris")) {
      assertFails(
          ConfigException.class, () -> ticket.chooseName(Optional.of(name)), "only job-*.lyon");
    }
    assertFails(ConfigException.class, () -> ticket.chooseName(Optional.of("a b")), "bad node");
  }

  @Test
  void aChosenNameFitsAnyPattern() throws IOException {
    for (String names : List.of("*", "db", "*-x*", "r??", "a".repeat(62) + "*")) {
      Ticket ticket = GRID.invite("lyon", names, DAY, List.of());
      assertTrue(new Glob(names).matches(ticket.chooseName(Optional.empty()).name()));
    }
    Ticket any = GRID.invite("lyon", "*", DAY, List.of());
    assertNotEquals(any.chooseName(Optional.empty()), any.chooseName(Optional.empty()));
  }

  @Test
  void aTicketServesOnlyItsRole() throws IOException {
    Ticket node = GRID.invite("lyon", "*", DAY, List.of());
    node.checkUsable(Role.NODE);
    assertFails(
        ConfigException.class, () -> node.checkUsable(Role.RENDEZVOUS), "rendezvous.ticket");
    Ticket server = GRID.rendezvousTicket();
    assertFails(ConfigException.class, () -> server.checkUsable(Role.NODE), "weft invite");
    assertFails(ConfigException.class, () -> server.chooseName(Optional.empty()), "weft invite");
    assertFalse(server.credential().allows(new NodeName("a", "lyon")));
  }

  @Test
  void aTicketOutsideItsValidityNamesThatAndTheLocalTime() throws GeneralSecurityException {
    Ticket old = lasting(-2, -1);
    String end = old.credential().expires().toString();
    assertFails(
        ConfigException.class, () -> old.checkUsable(Role.NODE), "expired", end, "local time is 2");
    Ticket early = lasting(1, 2);
    assertFails(ConfigException.class, () -> early.checkUsable(Role.NODE), "not yet valid");
  }

  @Test
  void theWarningComesInTheLastQuarterAndAtMostAWeekAhead() throws GeneralSecurityException {
    assertEquals(Optional.empty(), lasting(0, 1).expiryWarning());
    assertEquals(Optional.empty(), lasting(-300, 8).expiryWarning());
    Ticket ending = lasting(-24, 6);
    String warning = ending.expiryWarning().orElseThrow();
    assertTrue(warning.contains("expires at " + ending.credential().expires()), warning);
  }

  private Ticket lasting(int fromDay, int toDay) throws GeneralSecurityException {
    Instant start = issued.plus(DAY.multipliedBy(fromDay));
    return ticket(
        root, root.issue(nodes("lyon", "*"), start, issued.plus(DAY.multipliedBy(toDay))));
  }
}
