package io.weft.support.flow;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The framing of a {@link Wire}: it writes frames, and parses a stream into frames as its bytes
 * arrive. A header is a type of one byte and two numbers of eight. Only {@link #DATA} has a body,
 * of as many bytes as its second number says.
 */
public final class Frames {
  /** The size of a frame without its data. */
  public static final int HEADER_BYTES = 17;

  /** The type of a frame that carries bytes. */
  public static final int DATA = 0;

  /** The most data in a frame. With the headers of two layers it fits in four TLS records. */
  public static final int MAX_DATA_BYTES = 65_000;

  /** Receives the parsed frames. */
  public interface Handler {
    /** Handles a frame other than data. It must ignore a type that it does not know. */
    void frame(int type, long first, long second) throws IOException;

    /** Handles a piece of a data frame's body, which starts {@code before} bytes into that body. */
    void data(long first, int before, ByteBuffer piece) throws IOException;

    /** Is called when the last piece has completed a data frame of that many bytes. */
    default void dataEnded(int length) throws IOException {}
  }

  private final ByteBuffer partialHeader = ByteBuffer.allocate(HEADER_BYTES);
  private long dataFirst;
  private int dataBytes;
  private int dataDone;

  /** Writes a frame, or the start of a data frame. */
  public static ByteBuffer put(ByteBuffer dst, int type, long first, long second) {
    return dst.put((byte) type).putLong(first).putLong(second);
  }

  /** Consumes all of {@code src}, which may end anywhere in a frame. */
  public void split(ByteBuffer src, Handler handler) throws IOException {
    while (src.hasRemaining()) {
      if (dataDone < dataBytes) {
        int limit = src.limit();
        int count = Math.min(dataBytes - dataDone, src.remaining());
        int end = src.position() + count;
        handler.data(dataFirst, dataDone, src.limit(end));
        src.limit(limit).position(end);
        dataDone += count;
        if (dataDone == dataBytes) {
          handler.dataEnded(dataBytes);
        }
      } else if (partialHeader.position() == 0 && src.remaining() >= HEADER_BYTES) {
        begin(src, handler);
      } else if (!partialHeader.put(src.get()).hasRemaining()) {
        begin(partialHeader.flip(), handler);
        partialHeader.clear();
      }
    }
  }

  private void begin(ByteBuffer header, Handler handler) throws IOException {
    int type = header.get();
    long first = header.getLong();
    long second = header.getLong();
    if (type != DATA) {
      handler.frame(type, first, second);
    } else if (second < 1 || second > MAX_DATA_BYTES) {
      throw new ProtocolException(
          "a frame has " + second + " bytes; expected 1 to " + MAX_DATA_BYTES);
    } else {
      dataFirst = first;
      dataBytes = (int) second;
      dataDone = 0;
    }
  }
}
