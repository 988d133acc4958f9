package io.weft.component.lz4;

import io.weft.internal.log.Log;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Deletes the temporary copy of its native library, which lz4-java does only on an orderly exit.
 */
final class UnpackedLibrary {
  private UnpackedLibrary() {}

  /** Removes the one that this process has loaded. Other processes may be about to load theirs. */
  static void remove() {
    try {
      String maps = Files.readString(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1);
      File[] copies =
          new File(System.getProperty("java.io.tmpdir"))
              .listFiles((_, name) -> name.startsWith("liblz4-java-") && maps.contains("/" + name));
      for (File copy : copies == null ? new File[0] : copies) {
        Files.deleteIfExists(copy.toPath());
      }
    } catch (IOException e) {
      Log.named("io.weft").debug("lz4's unpacked library stays until exit", e);
    }
  }
}
