package io.weft.bootstrap;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.ListNodes;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Pong;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.bootstrap.BootstrapMessage.Unknown;
import io.weft.internal.framing.FrameReader;
import io.weft.support.wire.FieldWriter;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class BootstrapMessageTest {
  private static final NodeName NAME = new NodeName("a", "lyon");
  private static final Instant TIME = Instant.ofEpochMilli(1_800_000_000_123L);
  private static final Inet4Address VIRTUAL = Inet4Address.ofLiteral("240.1.2.3");
  private static final Entry ENTRY = new Entry(NAME, 9, "127.0.0.1:1", TIME, VIRTUAL, "alice");

  private static List<BootstrapMessage> withoutArrays() {
    return List.of(
        new Register(NAME, -7, 3, new Bytes(new byte[] {1, 2})),
        new BootstrapMessage.Identify(new Bytes(new byte[32])),
        new BootstrapMessage.ListRevocations(),
        new Registered(new InetSocketAddress(InetAddress.ofLiteral("::1"), 4000), TIME, VIRTUAL),
        new Refused("no"),
        new Undeliverable(NAME, true, "gone"),
        new Undeliverable(NAME, false, "slow"),
        new Undeliverable(NAME, true, "left", OptionalLong.of(-7)),
        new ListNodes(3, "*.lyon"),
        new NodeList(3, List.of(ENTRY), true),
        new Register(NAME, -7, 3, Bytes.EMPTY, Optional.of(VIRTUAL)),
        new BootstrapMessage.FindNames(5, List.of(NAME, NAME)),
        new BootstrapMessage.FindAddress(5, VIRTUAL),
        new BootstrapMessage.FindSimilar(5, NAME),
        new BootstrapMessage.WatchNodes(-1),
        new BootstrapMessage.UnwatchNodes(),
        new BootstrapMessage.NodeChanged(-1, NAME, Optional.of(ENTRY), OptionalLong.empty()),
        new BootstrapMessage.NodeChanged(-1, NAME, Optional.empty(), OptionalLong.of(9)),
        new NodeList(4, List.of(), false),
        new Ping(),
        new Pong(),
        new RelayJoined(),
        new BootstrapMessage.Inquire(),
        new BootstrapMessage.Report(
            List.of(
                new PeerPath("a.lyon", Optional.empty(), "shm", 0, 0),
                new PeerPath("a.lyon", Optional.of("<é>"), "tls/relay", 1, 2)),
            3),
        new Unknown(200));
  }

  @Provide
  Arbitrary<BootstrapMessage> messages() {
    List<BootstrapMessage> all = new ArrayList<>(withoutArrays());
    all.add(new Route(NAME, new byte[3]));
    all.add(new Routed(NAME, InetAddress.getLoopbackAddress(), new byte[3]));
    all.add(new JoinRelay(new byte[32], Optional.empty()));
    return Arbitraries.of(all);
  }

  @Test
  void everyMessageIsReadBackAlsoWithAnUnknownField() throws ProtocolException {
    for (BootstrapMessage message : withoutArrays()) {
      byte[] plain = message.encode();
      assertEquals(message, BootstrapMessage.decode(plain));
      ByteBuffer extended = ByteBuffer.allocate(plain.length + 4);
      extended.put(plain).put(new byte[] {99, 0, 1, 42});
      assertEquals(message, BootstrapMessage.decode(extended.array()));
    }
  }

  @Property(seed = "1", tries = 20)
  void everyPageOfAListFitsInAFrame(@ForAll @IntRange(max = 9000) int ownerChars) {
    NodeName longest = new NodeName("n".repeat(63), "s".repeat(63));
    Entry entry = new Entry(longest, 9, "[::1]:65535", TIME, VIRTUAL, "\u20ac".repeat(ownerChars));
    List<NodeList> pages = NodeList.pages(1, Collections.nCopies(600, entry));
    assertEquals(600, pages.stream().mapToInt(page -> page.entries().size()).sum());
    assertEquals(List.of(pages.getLast()), pages.stream().filter(NodeList::last).toList());
    pages.forEach(page -> FrameReader.frame(page.encode()));
  }

  @Test
  void theBytesOfARegistrationDoNotChange() {
    assertEquals(
        "01"
            + "0100080000000000000003"
            + "020006612e6c796f6e"
            + "0300080000000000000007"
            + "1000080000000000000000"
            + "130001ff",
        HexFormat.of().formatHex(new Register(NAME, 7, 0, new Bytes(new byte[] {-1})).encode()));
  }

  @Property(seed = "1", tries = 200)
  void payloadsAreOpaque(@ForAll byte[] payload) throws ProtocolException {
    Route route = (Route) BootstrapMessage.decode(new Route(NAME, payload).encode());
    assertArrayEquals(payload, route.payload());
    InetAddress from = InetAddress.getLoopbackAddress();
    Routed routed = (Routed) BootstrapMessage.decode(new Routed(NAME, from, payload).encode());
    assertArrayEquals(payload, routed.payload());
    assertEquals(from, routed.fromAddress());
  }

  @Property(seed = "1", tries = 5000)
  void aDamagedMessageIsRefusedOrStillAMessage(
      @ForAll("messages") BootstrapMessage message, @ForAll long seed) throws ProtocolException {
    Random random = new Random(seed);
    byte[] bytes = message.encode();
    bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
    int length = random.nextBoolean() ? bytes.length : random.nextInt(bytes.length + 4);
    byte[] again;
    try {
      again = BootstrapMessage.decode(Arrays.copyOf(bytes, length)).encode();
    } catch (ProtocolException refused) {
      assertFalse(refused.getMessage().isBlank());
      return;
    }
    assertArrayEquals(again, BootstrapMessage.decode(again).encode());
  }

  @Test
  void anOversizedPayloadIsRefusedWithTheLimit() {
    byte[] route = new FieldWriter(4).text(2, "a.lyon").bytes(8, new byte[32769]).toBytes();
    String message =
        assertThrows(ProtocolException.class, () -> BootstrapMessage.decode(route)).getMessage();
    assertTrue(message.contains("the limit is 32768"), message);
  }

  @Test
  void aReasonCannotSteerATerminal() throws ProtocolException {
    assertEquals(new Refused("?[2J?"), BootstrapMessage.decode(new Refused("\033[2J\n").encode()));
  }

  @Test
  void theLargestReportFitsInAFrameAndCountsWhatItLeavesOut() throws ProtocolException {
    String label = "n".repeat(63);
    String text = "€".repeat(BootstrapMessage.Report.MAX_TEXT_CHARS);
    PeerPath path = new PeerPath(label + "." + label, Optional.of(text), text, 1, 1);
    BootstrapMessage.Report report = BootstrapMessage.Report.of(Collections.nCopies(1000, path));

    assertEquals(1000 - BootstrapMessage.Report.MAX_PATHS, report.omitted());
    assertTrue(report.encode().length < 48 * 1024);
    assertEquals(report, BootstrapMessage.decode(report.encode()));
  }
}
