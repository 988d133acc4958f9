package io.weft.cli.vnet;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What the headers of an executable say about preloading. See elf(5).
 *
 * @param dynamic whether it names a dynamic loader; false for every 32-bit file
 * @param go whether Go's linker made it
 */
record ElfFile(boolean is64Bit, int machine, boolean dynamic, boolean go) {
  private static final int MAGIC = 0x7f454c46;
  private static final int HEADER_BYTES = 64;
  private static final int CLASS_AT = 4;
  private static final int CLASS_64 = 2;
  private static final int DATA_AT = 5;
  private static final int LITTLE_ENDIAN = 1;
  private static final int MACHINE_AT = 18;
  private static final int SEGMENTS_AT = 32;
  private static final int SEGMENT_COUNT_AT = 56;

  private static final int SEGMENT_BYTES = 56;
  private static final int SEGMENT_OFFSET_AT = 8;
  private static final int PT_INTERP = 3;
  private static final int PT_NOTE = 4;
  private static final int NOTE_NAME_AT = 12;
  private static final int GO_NOTE_NAME = 0x476f0000;

  /** Returns nothing for any other kind of file. Bytes beyond the file's end count as zeros. */
  static Optional<ElfFile> read(Path path) throws IOException {
    try (FileChannel file = FileChannel.open(path)) {
      ByteBuffer header = read(file, 0, HEADER_BYTES);
      if (header.getInt(0) != MAGIC) {
        return Optional.empty();
      }
      ByteOrder order =
          header.get(DATA_AT) == LITTLE_ENDIAN ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
      header.order(order);
      boolean is64Bit = header.get(CLASS_AT) == CLASS_64;
      int size = is64Bit ? header.getChar(SEGMENT_COUNT_AT) * SEGMENT_BYTES : 0;
      ByteBuffer segments = read(file, header.getLong(SEGMENTS_AT), size).order(order);
      boolean dynamic = false;
      boolean go = false;
      for (int at = 0; at < size; at += SEGMENT_BYTES) {
        dynamic |= segments.getInt(at) == PT_INTERP;
        if (segments.getInt(at) == PT_NOTE) {
          long name = segments.getLong(at + SEGMENT_OFFSET_AT) + NOTE_NAME_AT;
          go |= read(file, name, Integer.BYTES).getInt(0) == GO_NOTE_NAME;
        }
      }
      return Optional.of(new ElfFile(is64Bit, header.getChar(MACHINE_AT), dynamic, go));
    }
  }

  private static ByteBuffer read(FileChannel file, long offset, int count) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(count);
    if (offset >= 0 && offset < file.size()) {
      file.read(bytes, offset);
    }
    return bytes;
  }

  /** Returns whether it is for the processor that runs this JVM, or true if that is not known. */
  boolean matchesThisProcess() {
    try {
      return read(Path.of(System.getProperty("java.home"), "bin", "java"))
          .map(java -> java.is64Bit == is64Bit && java.machine == machine)
          .orElse(true);
    } catch (IOException noLauncher) {
      return true;
    }
  }
}
