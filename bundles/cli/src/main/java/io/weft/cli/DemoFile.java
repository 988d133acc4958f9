package io.weft.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.SplittableRandom;

/** Makes and checks the file of the demo. */
final class DemoFile {
  private static final int BLOCK_BYTES = 1 << 20;
  private static final int BLOCKS = 32;

  private DemoFile() {}

  /** Writes a file in which text and noise take turns. */
  static Path generate(Path folder) throws IOException {
    Path file = folder.resolve("sample.bin");
    String line = "The weft is the thread that crosses the warp.\n";
    byte[] text = line.repeat(BLOCK_BYTES / line.length() + 1).getBytes(US_ASCII);
    byte[] noise = new byte[BLOCK_BYTES];
    SplittableRandom random = new SplittableRandom();
    try (OutputStream out = Files.newOutputStream(file)) {
      for (int block = 0; block < BLOCKS; block += 2) {
        random.nextBytes(noise);
        out.write(text, 0, BLOCK_BYTES);
        out.write(noise);
      }
    }
    return file;
  }

  static String sha256(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      byte[] block = new byte[BLOCK_BYTES];
      for (int count; (count = in.read(block)) >= 0; ) {
        digest.update(block, 0, count);
      }
      return HexFormat.of().formatHex(digest.digest());
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }
}
