package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.files.SecretFiles;
import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.HostPortParser;
import io.weft.trust.Keyring;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tickets and a grid folder that version 0.1.0 wrote, which every later version must read. They are
 * never made anew. Their keys are public, and their only address is on loopback.
 */
class FormatOneTest {
  private static final InstantSource WHILE_VALID =
      InstantSource.fixed(Instant.parse("2027-06-01T00:00:00Z"));

  @TempDir Path folder;

  @BeforeEach
  void copySamples() throws Exception {
    Path samples = Path.of(FormatOneTest.class.getResource("/format-1").toURI());
    try (Stream<Path> files = Files.walk(samples)) {
      for (Path file : files.skip(1).toList()) {
        Path copy = Files.copy(file, folder.resolve(samples.relativize(file)));
        if (Files.isRegularFile(copy)) {
          SecretFiles.restrict(copy); // Weft wrote them so, and Git keeps no modes.
        }
      }
    }
  }

  private Ticket load(String name) throws IOException {
    return Ticket.load(folder.resolve(name).toString());
  }

  @ParameterizedTest
  @CsvSource({
    "lyon.ticket,            NODE,       lyon, *,      127.0.0.1:7400",
    "job7.ticket,            NODE,       lyon, job7-*, [::1]:7401",
    "oslo-server.ticket,     RENDEZVOUS, oslo, *,      127.0.0.1:7400",
    "grid/rendezvous.ticket, RENDEZVOUS, *,    *,      127.0.0.1:7400"
  })
  void aTicketMeansWhatItDid(String file, Role role, String site, String names, String address)
      throws Exception {
    Ticket ticket = load(file);
    Credential seen =
        new Trust(load("grid/rendezvous.ticket"), WHILE_VALID)
            .verify(ticket.credential().encoded());

    assertEquals(new Grant(role, site, names), seen.grant());
    assertEquals(seen.id(), seen.owner());
    assertEquals(List.of(HostPortParser.parse(address)), ticket.rendezvous());
    assertTrue(seen.signed(new byte[] {1}, ticket.sign(new byte[] {1})));
    assertEquals(Files.readString(folder.resolve(file)).strip(), ticket.encode());
  }

  @Test
  void aNewTicketCanCarryOnTheOwnerOfAnOldOne() throws Exception {
    Credential old = load("lyon.ticket").credential();
    Ticket renewed =
        Authority.open(folder.resolve("grid")).invite("lyon", "*", old.id(), DAY, List.of());
    assertEquals(old.owner(), Derivation.derive(renewed, "a", DAY).credential().owner());
  }

  @Test
  void theFolderListsIssuesAndRevokes() throws Exception {
    Authority grid = Authority.open(folder.resolve("grid"));
    Ticket job = load("job7.ticket");
    Keyring old = new Keyring(load("lyon.ticket"));
    assertEquals(4, grid.revoker().issued().size());

    old.trust().verify(grid.invite("paris", "*", DAY, List.of()).credential().encoded());
    old.trust().verify(Derivation.derive(job, "job7-1", DAY).credential().encoded());
    old.learn(grid.revoker().revoke(List.of(grid.revoker().idOf(job))));

    assertTrue(old.revocations().whyRevoked(job.credential()).isPresent());
    assertEquals(
        List.of(job.credential().grant()),
        grid.revoker().issued().stream()
            .filter(one -> one.revoked().isPresent())
            .map(TicketRecord::grant)
            .toList());
  }
}
