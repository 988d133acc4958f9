package io.weft.support.fabric;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Plays the peer of a fabric's pipe. A message is a slot, a length of 2 bytes and a note of 4. */
public final class PipeProbe implements SlotTransport {
  private static final int MESSAGE_BYTES = 7;

  private final ByteBuffer messages;

  private final SlotStream pipe;

  private PipeProbe(byte[] input, Slots slots) {
    pipe = new SlotStream(this, slots, this::poll);
    messages = ByteBuffer.wrap(input);
  }

  public static void read(byte[] input) throws IOException {
    Slots slots = new Slots(4096);
    try {
      PipeProbe peer = new PipeProbe(input, slots);
      SlotStream pipe = peer.pipe;
      ByteBuffer buffer = ByteBuffer.allocate(200);
      while (peer.messages.remaining() >= MESSAGE_BYTES) {
        pipe.write(buffer.clear());
        pipe.advance();
        int count = pipe.read(buffer.clear());
        assertEquals(Math.max(count, 0), buffer.position());
      }
    } finally {
      slots.free(false);
    }
  }

  private void poll() {
    try {
      if (messages.remaining() >= MESSAGE_BYTES) {
        pipe.onMessage(Byte.toUnsignedInt(messages.get()), messages.getShort(), messages.getInt());
      }
    } catch (IOException e) {
      pipe.fail(e.toString());
    }
  }

  @Override
  public boolean send(int slot, int length, int note) {
    assertTrue(slot >= 0 && slot <= Slots.CONTROL && length >= 0 && length <= 4096 / Slots.COUNT);
    return true;
  }

  @Override
  public void restock(int slot) {}
}
