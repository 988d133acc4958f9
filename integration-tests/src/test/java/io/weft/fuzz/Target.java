package io.weft.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * A family of parsers that one run of the fuzzer covers. An input is the name of a parser, a line
 * feed, and the bytes for it, so a kept input keeps its meaning when parsers are added.
 */
enum Target {
  FRAMES(FrameParsers::all),
  PROPOSALS(MessageParsers::all),
  TICKETS(TicketParsers::all),
  ASSEMBLIES(TextParsers::all),
  PROXIES(ProxyParsers::all),
  SSH(SshParsers::all),
  RINGS(RingParsers::all);

  @SuppressWarnings("ImmutableEnumChecker")
  private final Supplier<List<Parser>> parsers;

  Target(Supplier<List<Parser>> parsers) {
    this.parsers = parsers;
  }

  String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  List<Parser> parsers() {
    return parsers.get();
  }

  static byte[] input(Parser parser, byte[] body) {
    byte[] name = (parser.name() + "\n").getBytes(UTF_8);
    return ByteBuffer.allocate(name.length + body.length).put(name).put(body).array();
  }

  /** Gives an input to the parser that it names, and returns false if it names none. */
  static boolean feed(List<Parser> parsers, byte[] input) throws Exception {
    String head = new String(input, 0, Math.min(input.length, 32), ISO_8859_1);
    int end = head.indexOf('\n');
    // A look-up by hash keeps the names out of the comparisons that guide the fuzzer.
    int wanted = head.substring(0, Math.max(end, 0)).hashCode();
    for (Parser parser : parsers) {
      if (parser.name().hashCode() == wanted) {
        try {
          parser.reader().read(Arrays.copyOfRange(input, end + 1, input.length));
        } catch (IOException refusal) {
          assertNotNull(refusal.getMessage(), "a refusal gives no reason");
        }
        return true;
      }
    }
    return false;
  }
}
