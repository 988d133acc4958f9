package io.weft.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.authority.Authority;
import io.weft.support.Text;
import io.weft.trust.Endpoints;
import io.weft.trust.Grant;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** Tickets, as text and behind their checksum, and the parts of them. */
final class TicketParsers {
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
        Parser.ofText(
            "address",
            "[::1]:7400",
            text -> {
              InetSocketAddress read = Endpoints.parse(text);
              assertEquals(read, Endpoints.parse(Text.hostPort(read)));
            }));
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
