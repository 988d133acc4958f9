package io.weft.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.authority.Authority;
import io.weft.internal.text.Text;
import io.weft.trust.Grant;
import io.weft.trust.HostPortParser;
import io.weft.trust.RevocationList;
import io.weft.trust.Role;
import io.weft.trust.SubjectMap;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.security.cert.CRLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** Tickets, as text and behind their checksum, and the parts of them. */
final class TicketParsers {
  private static final String LIST =
      """
      MIHvMIGXAgEBMAoGCCqGSM49BAMCMCAxHjAcBgNVBAMTFWdyaWQgNzIxNWI5ZGNjZDkwOWE3ORcNMjYxMjI5
      MjExNTEwWhcNNDYxMjI0MjExMzIzWjA2MBkCCGwwGXthQA5WFw0yNjEyMjkyMTE1MTBaMBkCCHkT2vi+6K53
      Fw0yNjEyMjkyMTE0MjRaoA4wDDAKBgNVHRQEAwIBAjAKBggqhkjOPQQDAgNHADBEAiBzh6qRdBAEL/lh2qsA
      c0q/oy7ARfGGzjvIPVU2yXyg7QIgPCW3EvRIJsD53AfhxDPcD2kKqaPzwO8HSx2fqgZyOUI=
      """;

  private TicketParsers() {}

  static List<Parser> all() {
    Hidden.Call wrap = Hidden.method("trust.TicketText", "wrap", byte[].class);
    Hidden.Call saved = Hidden.method("trust.TicketText", "fromFile", byte[].class, String.class);
    Hidden.Call grant = Hidden.method("trust.Grant", "decode", byte[].class);
    String ticket = sample();
    byte[] checked = Base64.getUrlDecoder().decode(ticket.substring(ticket.indexOf('.') + 1));
    return List.of(
        new Parser(
            "file",
            Parser.bytes("> '" + ticket + "'\r\n"),
            input -> saved.with(input, "the input")),
        new Parser(
            "content",
            Arrays.copyOf(checked, checked.length - Integer.BYTES),
            // The padding keeps a short one from being taken for the name of a file.
            input -> use(Ticket.load((String) wrap.with(padded(input))))),
        Parser.ofText(
            "grant",
            new String(new Grant(Role.NODE, "lyon", "w-*").encode(), UTF_8),
            text -> grant.with(text.getBytes(UTF_8))),
        new Parser("list", Base64.getMimeDecoder().decode(LIST), TicketParsers::readList),
        Parser.ofText(
            "subjects",
            "node lyon {cn}-* CN=*,O=Example",
            text -> {
              String written = SubjectMap.parse(text).toString();
              assertEquals(written, SubjectMap.parse(written).toString());
            }),
        Parser.ofText(
            "address",
            "[::1]:7400",
            text -> {
              InetSocketAddress read = HostPortParser.parse(text);
              assertEquals(read, HostPortParser.parse(Text.hostPort(read)));
            }));
  }

  private static void readList(byte[] input) throws IOException {
    try {
      RevocationList list = RevocationList.decode(input);
      assertFalse(list.supersedes(list), list.toString());
    } catch (CRLException refusal) {
      throw new IOException(refusal);
    }
  }

  private static String sample() {
    try {
      return Authority.create(List.of(InetSocketAddress.createUnresolved("127.0.0.1", 1)))
          .invite("lyon", "w-*", Duration.ofDays(1), List.of())
          .encode();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Adds empty fields of tag 0. */
  private static byte[] padded(byte[] content) {
    return Arrays.copyOf(content, content.length + 12);
  }

  private static void use(Ticket ticket) throws ConfigException {
    assertEquals(ticket.credential(), Ticket.load(ticket.encode()).credential());
    assertNotNull(ticket.expiryWarning());
    assertTrue(ticket.credential().allows(ticket.chooseName(Optional.empty())));
    ticket.checkUsable(Role.NODE);
  }
}
