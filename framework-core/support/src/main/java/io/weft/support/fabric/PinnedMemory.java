package io.weft.support.fabric;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the kernel's count of the memory that this process has registered with adapters. */
final class PinnedMemory {
  private static final Path STATUS = Path.of("/proc/self/status");
  private static final Pattern LINE = Pattern.compile("(?m)^VmPin:\\s*(\\d{1,15}) kB$");

  private PinnedMemory() {}

  /** Returns 0 where the kernel does not tell. */
  static long bytes() {
    try {
      return parse(Files.readString(STATUS, StandardCharsets.ISO_8859_1));
    } catch (IOException unknown) {
      return 0;
    }
  }

  static long parse(String status) {
    Matcher line = LINE.matcher(status);
    return line.find() ? Long.parseLong(line.group(1)) << 10 : 0;
  }
}
