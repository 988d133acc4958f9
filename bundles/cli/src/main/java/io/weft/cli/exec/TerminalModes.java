package io.weft.cli.exec;

import io.weft.cli.shell.UnixFlavor;
import io.weft.internal.ffi.NativeMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The modes of a terminal: a copy of its {@code struct termios}. It is immutable. */
final class TerminalModes {
  private static final int TERMIOS_BYTES = 72;
  private static final int TCSANOW = 0;
  private static final byte DISABLED = (byte) UnixFlavor.constant(0, 0xff);

  /** The members of the struct, by their offsets. No flag lies beyond a member's low 32 bits. */
  private enum Part {
    INPUT(0, 0),
    OUTPUT(4, 8),
    LOCAL(12, 24),
    CHARACTER(17, 32);

    final int offset;

    Part(int linux, int mac) {
      offset = UnixFlavor.constant(linux, mac);
    }
  }

  /** The modes that travel, in their order on the wire, each with its mask or its index. */
  private enum Mode {
    IGNPAR(Part.INPUT, 0x4, 0x4),
    PARMRK(Part.INPUT, 0x8, 0x8),
    INPCK(Part.INPUT, 0x10, 0x10),
    ISTRIP(Part.INPUT, 0x20, 0x20),
    INLCR(Part.INPUT, 0x40, 0x40),
    IGNCR(Part.INPUT, 0x80, 0x80),
    ICRNL(Part.INPUT, 0x100, 0x100),
    IXON(Part.INPUT, 0x400, 0x200),
    IXANY(Part.INPUT, 0x800, 0x800),
    IXOFF(Part.INPUT, 0x1000, 0x400),
    IMAXBEL(Part.INPUT, 0x2000, 0x2000),
    IUTF8(Part.INPUT, 0x4000, 0x4000),
    OPOST(Part.OUTPUT, 0x1, 0x1),
    ONLCR(Part.OUTPUT, 0x4, 0x2),
    OCRNL(Part.OUTPUT, 0x8, 0x10),
    ONOCR(Part.OUTPUT, 0x10, 0x20),
    ONLRET(Part.OUTPUT, 0x20, 0x40),
    ISIG(Part.LOCAL, 0x1, 0x80),
    ICANON(Part.LOCAL, 0x2, 0x100),
    ECHO(Part.LOCAL, 0x8, 0x8),
    ECHOE(Part.LOCAL, 0x10, 0x2),
    ECHOK(Part.LOCAL, 0x20, 0x4),
    ECHONL(Part.LOCAL, 0x40, 0x10),
    NOFLSH(Part.LOCAL, 0x80, 0x80000000),
    TOSTOP(Part.LOCAL, 0x100, 0x400000),
    ECHOCTL(Part.LOCAL, 0x200, 0x40),
    ECHOKE(Part.LOCAL, 0x800, 0x1),
    IEXTEN(Part.LOCAL, 0x8000, 0x400),
    VINTR(Part.CHARACTER, 0, 8),
    VQUIT(Part.CHARACTER, 1, 9),
    VERASE(Part.CHARACTER, 2, 3),
    VKILL(Part.CHARACTER, 3, 5),
    VEOF(Part.CHARACTER, 4, 0),
    VSTART(Part.CHARACTER, 8, 12),
    VSTOP(Part.CHARACTER, 9, 13),
    VSUSP(Part.CHARACTER, 10, 10),
    VEOL(Part.CHARACTER, 11, 1),
    VREPRINT(Part.CHARACTER, 12, 6),
    VWERASE(Part.CHARACTER, 14, 4),
    VLNEXT(Part.CHARACTER, 15, 14),
    VEOL2(Part.CHARACTER, 16, 2);

    final Part part;
    final int value;

    Mode(Part part, int linux, int mac) {
      this.part = part;
      this.value = UnixFlavor.constant(linux, mac);
    }

    /** Returns 0 or 1 for a flag, and 0 for a character that is disabled. */
    byte get(ByteBuffer termios) {
      if (part != Part.CHARACTER) {
        return (byte) ((termios.getInt(part.offset) & value) == 0 ? 0 : 1);
      }
      byte character = termios.get(part.offset + value);
      return character == DISABLED ? 0 : character;
    }

    void set(ByteBuffer termios, byte setting) {
      if (part == Part.CHARACTER) {
        termios.put(part.offset + value, setting == 0 ? DISABLED : setting);
      } else {
        int others = termios.getInt(part.offset) & ~value;
        termios.putInt(part.offset, setting == 0 ? others : others | value);
      }
    }
  }

  private final byte[] termios;

  private TerminalModes(byte[] termios) {
    this.termios = termios;
  }

  static TerminalModes of(int terminal) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long struct = memory.allocate(TERMIOS_BYTES);
      SystemCalls.call("tcgetattr", terminal, struct);
      return new TerminalModes(NativeMemory.read(struct, TERMIOS_BYTES));
    }
  }

  void applyTo(int terminal) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      SystemCalls.call("tcsetattr", terminal, TCSANOW, memory.copy(termios));
    }
  }

  /** Returns these modes with no echo, no signals and no editing or translation. */
  TerminalModes raw() {
    try (NativeMemory memory = new NativeMemory()) {
      long struct = memory.copy(termios);
      SystemCalls.unchecked("cfmakeraw", struct);
      return new TerminalModes(NativeMemory.read(struct, TERMIOS_BYTES));
    }
  }

  /** Returns the character that ends the input, or 0 if there is none. */
  byte endOfFile() {
    return Mode.VEOF.get(view(termios));
  }

  /** Returns a byte for each mode, which means the same on every system. */
  byte[] encode() {
    Mode[] modes = Mode.values();
    byte[] encoded = new byte[modes.length];
    for (int i = 0; i < modes.length; i++) {
      encoded[i] = modes[i].get(view(termios));
    }
    return encoded;
  }

  /** Returns these modes, changed to as many as {@code encoded} has. */
  TerminalModes with(byte[] encoded) {
    Mode[] modes = Mode.values();
    byte[] changed = termios.clone();
    for (int i = 0; i < Math.min(modes.length, encoded.length); i++) {
      modes[i].set(view(changed), encoded[i]);
    }
    return new TerminalModes(changed);
  }

  private static ByteBuffer view(byte[] termios) {
    return ByteBuffer.wrap(termios).order(ByteOrder.nativeOrder());
  }
}
