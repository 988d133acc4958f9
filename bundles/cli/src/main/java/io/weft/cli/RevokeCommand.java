package io.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import io.weft.authority.Authority;
import io.weft.authority.Revoker;
import io.weft.cli.shell.Terminal;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.internal.text.TextFiles;
import io.weft.trust.RevocationList;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CRLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Revoke tickets and those derived from them, and close their connections.",
      "It signs a new revocation list and sends it to the rendezvous. With no ticket named, it sends the current list again.",
      "The exit status is 1 unless every server that it is sent to has stored it."
    },
    footer = {
      "  weft revoke job7.ticket --grid grid",
      "  weft revoke 694ab01ac63a605b --grid grid",
      "  weft revoke --crl ca.crl --ticket me.ticket"
    })
final class RevokeCommand extends Subcommand {
  private static final int MAX_CRL_FILE_BYTES = 1 << 20;

  @Parameters(
      paramLabel = "TICKET-FILE|ID",
      description = "What to revoke. 'weft tickets' lists the IDs.")
  List<String> targets = new ArrayList<>();

  @Option(names = "--grid", paramLabel = "DIR", description = "The folder that 'weft init' made.")
  @Nullable Path grid;

  @Option(names = "--derived", description = "Accept an ID that the grid has no record of.")
  boolean derived;

  @Option(
      names = "--crl",
      paramLabel = "FILE",
      description =
          "In place of --grid: publish this list of the site's own authority, with any ticket of the grid.")
  @Nullable Path crl;

  @Mixin TicketOption ticket = new TicketOption();
  @Mixin RevocationPublisher publisher = new RevocationPublisher();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    if (grid != null && crl == null && ticket.given == null) {
      return revoke(Authority.open(grid));
    }
    if (crl != null && grid == null && targets.isEmpty()) {
      return publish(crl);
    }
    throw new ConfigException(
        "expected `weft revoke TICKET-FILE|ID --grid DIR`, or for a site's own authority `weft revoke --crl FILE --ticket FILE`");
  }

  private int revoke(Authority authority) throws IOException {
    Revoker revoker = authority.revoker();
    List<String> ids = new ArrayList<>();
    for (String target : targets) {
      ids.add(identify(revoker, target));
    }

    Optional<RevocationList> current =
        ids.isEmpty() ? revoker.list() : Optional.of(revoker.revoke(ids));
    RevocationList list =
        current.orElseThrow(
            () -> new ConfigException("nothing has been revoked yet: name a ticket's file or ID"));
    ids.forEach(id -> Terminal.note("ticket " + id + " is on the revocation list"));
    return report(publisher.publish(list, authority.publisherTicket(), revoker::catchUpWith), ids);
  }

  private String identify(Revoker revoker, String target) throws ConfigException {
    String id = target.strip().toLowerCase(Locale.ROOT);
    if (!Revoker.isId(id)) {
      if (id.matches("[0-9a-f]{4,40}") && !Files.exists(Path.of(target))) {
        throw new ConfigException(id + " is neither a file nor an ID, which has 16 hex digits");
      }
      return revoker.idOf(Ticket.load(target));
    }
    if (!derived && !revoker.hasIssued(id)) {
      throw new ConfigException(
          "this grid has issued no ticket %s; `weft tickets` lists them. If it comes from `weft derive`, add --derived"
              .formatted(id));
    }
    return id;
  }

  private int publish(Path file) throws IOException {
    Ticket own = ticket.load();
    RevocationList list;
    try (InputStream in = Files.newInputStream(file)) {
      list = RevocationList.decode(normalizePem(in.readNBytes(MAX_CRL_FILE_BYTES)));
      own.authorities().verify(list);
    } catch (IOException e) {
      throw new ConfigException("--crl: " + Terminal.explain(e), e);
    } catch (CRLException e) {
      throw new ConfigException(file + ": " + Text.reason(e), e);
    }
    RevocationPublisher.Merger merger =
        held -> {
          if (!held.equals(list) && !list.supersedes(held)) {
            throw new IOException("it has " + held + ", and this one is no later");
          }
          return list;
        };
    return report(publisher.publish(list, own, merger), List.of());
  }

  /** Converts PEM to UTF-8 without indentation, and leaves DER unchanged. */
  private static byte[] normalizePem(byte[] saved) {
    String text = TextFiles.decode(saved);
    return text.contains("-----BEGIN")
        ? text.lines().map(String::strip).collect(Collectors.joining("\n")).getBytes(UTF_8)
        : saved;
  }

  private int report(RevocationPublisher.Outcome outcome, List<String> ids) throws IOException {
    RevocationList list = outcome.list();
    if (json.enabled) {
      new Json()
          .put("revoked", ids)
          .put("list", list.number())
          .put("entries", list.entries().size())
          .put("published", outcome.reached())
          .put("failed", List.copyOf(outcome.failures().keySet()))
          .print();
    }
    if (!outcome.reached().isEmpty()) {
      Terminal.note(
          "list %s is published at %s"
              .formatted(list.number(), String.join(", ", outcome.reached())));
    }
    if (!outcome.failures().isEmpty()) {
      throw new IOException(
          "list %s is %s: %s. Run this command again once that is fixed"
              .formatted(
                  list.number(),
                  outcome.reached().isEmpty() ? "not in force" : "not safe at every server",
                  outcome.failures().entrySet().stream()
                      .map(one -> "the rendezvous at " + one.getKey() + " " + one.getValue())
                      .collect(Collectors.joining("; "))));
    }
    return DONE;
  }
}
