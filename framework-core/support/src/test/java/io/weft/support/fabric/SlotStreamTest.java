package io.weft.support.fabric;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.ffi.NativeMemory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlotStreamTest {
  private static final int RING_BYTES = 4096;

  private record Message(long from, int slot, int length, int note) {}

  /** Takes every liberty that an endpoint has: it refuses, delays, reorders, and copies late. */
  private static final class End implements SlotTransport, AutoCloseable {
    final Slots slots = new Slots(RING_BYTES);
    final SlotStream pipe = new SlotStream(this, slots, this::poll);
    final List<Message> coming = new ArrayList<>();
    final boolean[] full = new boolean[Slots.COUNT];
    final ByteBuffer lent = ByteBuffer.allocateDirect(RING_BYTES);
    final Random random;
    End peer;
    boolean exposes = true;

    End(Random random) throws IOException {
      this.random = random;
    }

    @Override
    public boolean send(int slot, int length, int note) {
      return sendFrom(slots.outgoing(slot), slot, length, note);
    }

    @Override
    public boolean sendFrom(long from, int slot, int length, int note) {
      return random.nextInt(5) > 0 && peer.coming.add(new Message(from, slot, length, note));
    }

    @Override
    public boolean isSending(int slot) {
      return peer.coming.stream().anyMatch(message -> message.slot == slot);
    }

    @Override
    public boolean exposesMemory() {
      return exposes;
    }

    void poll() {
      boolean controlWaits = false;
      for (var messages = coming.iterator(); messages.hasNext(); ) {
        Message message = messages.next();
        boolean control = message.slot == Slots.CONTROL;
        if (random.nextInt(3) == 0 || (control ? controlWaits : full[message.slot])) {
          controlWaits |= control;
          continue;
        }
        if (!control) {
          int at = message.slot * slots.slotBytes();
          slots.incoming.put(at, NativeMemory.read(message.from, message.length));
          full[message.slot] = true;
        }
        messages.remove();
        assertDoesNotThrow(() -> pipe.onMessage(message.slot, message.length, message.note));
      }
    }

    @Override
    public void restock(int slot) {
      assertTrue(full[slot]);
      full[slot] = false;
    }

    @Override
    public void close() {
      slots.free(false);
    }
  }

  /** One direction of one link. */
  private record Flow(End from, End to, ByteBuffer sent, ByteBuffer received) {
    static Flow of(End from, Random random) {
      byte[] bytes = new byte[random.nextInt(1 << random.nextInt(1, 17))];
      random.nextBytes(bytes);
      return new Flow(
          from, from.peer, ByteBuffer.wrap(bytes), ByteBuffer.allocate(bytes.length + 1));
    }

    void write(Random random) throws IOException {
      if (sent.position() < sent.capacity()) {
        sent.limit(Math.min(sent.capacity(), sent.position() + size(random)));
        if (random.nextInt(4) > 0) {
          from.pipe.write(sent);
        } else if (from.pipe.pollForRoom()) {
          // Overwrites what was lent before, as a caller may once that has been returned.
          from.lent.put(0, sent, sent.position(), sent.remaining());
          from.pipe.borrow(sent, MemorySegment.ofBuffer(from.lent).address());
        }
      }
    }

    int read(Random random) throws IOException {
      return to.pipe.read(
          received.limit(Math.min(received.capacity(), received.position() + size(random))));
    }

    private static int size(Random random) {
      return 1 + random.nextInt(1 << random.nextInt(11));
    }

    void assertPrefix() {
      assertEquals(sent.clear().limit(received.position()), received.flip());
    }
  }

  @Property(tries = 150, seed = "5")
  void linksFollowEachOtherWithTheirOwnBytesAndEnds(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    try (End a = new End(random);
        End b = new End(random)) {
      a.peer = b;
      b.peer = a;
      a.exposes = random.nextBoolean();
      for (int link = 0; link < 6; link++) {
        Flow flow = Flow.of(random.nextBoolean() ? a : b, random);
        Flow ignored = Flow.of(flow.to, random);
        boolean clean = random.nextBoolean();
        until(
            () -> {
              ignored.write(random);
              flow.write(random);
              return flow.read(random) >= 0 && flow.sent.position() == flow.sent.capacity();
            });
        until(() -> turn(a, b) && !a.pipe.isBorrowing() && !b.pipe.isBorrowing());
        if (clean) {
          flow.from.pipe.end();
          until(() -> turn(a, b) && flow.read(random) < 0);
          until(() -> turn(a, b) && flow.from.pipe.confirmed());
        }
        flow.from.pipe.closeLink(true);
        if (!clean) {
          assertThrows(IOException.class, () -> until(() -> turn(a, b) && flow.read(random) < 0));
        }
        assertEquals(flow.sent.capacity(), flow.received.position());
        flow.assertPrefix();
        flow.to.pipe.closeLink(true);
        until(() -> turn(a, b) && a.pipe.renew());
        until(() -> turn(a, b) && b.pipe.renew());
      }
    }
  }

  @Test
  void smallWritesFillHalfTheRingBeforeTheyWait() throws IOException {
    Random random = new Random(1);
    try (End a = new End(random);
        End b = new End(random)) {
      a.peer = b;
      int taken = 0;
      while (a.pipe.write(ByteBuffer.allocate(1)) == 1) {
        taken++;
      }
      assertEquals(Slots.COUNT / 2 + RING_BYTES / 2, taken);
    }
  }

  @Test
  void borrowedBytesThatArriveAfterTheWriterGaveUpAreNeverRead() throws IOException {
    Random random = new Random(1);
    try (End a = new End(random);
        End b = new End(random)) {
      a.peer = b;
      b.peer = a;
      a.pipe.write(ByteBuffer.allocate(3));
      assertEquals(
          1000, a.pipe.borrow(a.lent.slice(0, 1000), MemorySegment.ofBuffer(a.lent).address()));
      until(() -> a.pipe.flush() || b.coming.size() == 5);
      a.pipe.fail("revoked");

      ByteBuffer received = ByteBuffer.allocate(2000);
      until(() -> turn(a, b) && b.coming.isEmpty());
      assertEquals(3, b.pipe.read(received));
      assertEquals(0, b.pipe.read(received));
      b.pipe.onMessage(Slots.CONTROL, 0, NoteFormat.of(NoteFormat.RESET, 0, 0));
      assertThrows(IOException.class, () -> b.pipe.read(received));
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 257", "17, 1", "31, 0", "3, -1"})
  void aMessageThatFitsNoSlotIsRefused(int slot, int length) throws IOException {
    try (End end = new End(new Random(1))) {
      assertThrows(ProtocolException.class, () -> end.pipe.onMessage(slot, length, 0));
    }
  }

  private static boolean turn(End a, End b) {
    a.pipe.advance();
    b.pipe.advance();
    return true;
  }

  private interface Step {
    boolean done() throws IOException;
  }

  private static void until(Step step) throws IOException {
    for (int steps = 0; !step.done(); steps++) {
      assertTrue(steps < 100_000, "the pipe is stuck");
    }
  }
}
