package io.weft.cli.exec;

import io.weft.cli.shell.UnixFlavor;
import io.weft.internal.ffi.NativeMemory;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The size of a terminal, in characters and in pixels. Zero stands for unknown. */
record WindowSize(int rows, int columns, int width, int height) {
  static final WindowSize DEFAULT = new WindowSize(24, 80, 0, 0);

  private static final int TIOCGWINSZ = UnixFlavor.constant(0x5413, 0x40087468);
  private static final int TIOCSWINSZ = UnixFlavor.constant(0x5414, 0x80087467);
  private static final int BYTES = 8;

  static WindowSize of(int terminal) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long winsize = memory.allocate(BYTES);
      SystemCalls.control("ioctl", terminal, TIOCGWINSZ, winsize);
      return read(NativeMemory.view(winsize, BYTES).order(ByteOrder.nativeOrder()));
    }
  }

  static WindowSize decode(byte[] bytes) throws ProtocolException {
    if (bytes.length != BYTES) {
      throw new ProtocolException("a window size has " + bytes.length + " bytes, not " + BYTES);
    }
    return read(ByteBuffer.wrap(bytes));
  }

  /** Resizes a terminal, whose foreground processes then get SIGWINCH. */
  void applyTo(int terminal) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long winsize = memory.copy(encode(ByteOrder.nativeOrder()));
      SystemCalls.control("ioctl", terminal, TIOCSWINSZ, winsize);
    }
  }

  byte[] encode() {
    return encode(ByteOrder.BIG_ENDIAN);
  }

  private byte[] encode(ByteOrder order) {
    ByteBuffer out = ByteBuffer.allocate(BYTES).order(order);
    out.putChar((char) rows).putChar((char) columns).putChar((char) width).putChar((char) height);
    return out.array();
  }

  private static WindowSize read(ByteBuffer in) {
    return new WindowSize(in.getChar(), in.getChar(), in.getChar(), in.getChar());
  }
}
