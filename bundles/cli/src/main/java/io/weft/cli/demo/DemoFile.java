package io.weft.cli.demo;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.Units;
import io.weft.internal.codec.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** The file that the demo sends, and its SHA-256. */
record DemoFile(Path file, String checksum) {
  private static final int BLOCK_BYTES = 1 << 20;
  private static final int BLOCKS = 32;

  /** Announces the demo's fourth step, with the user's file or a new one in that folder. */
  static DemoFile prepare(@Nullable Path given, Path folder) throws IOException {
    Path file = given != null ? given.toRealPath() : generate(folder);
    DemoFile sample = new DemoFile(file, sha256(file));
    Terminal.note(
        "4. Transfer: %s, %s, SHA-256 %s."
            .formatted(
                file.getFileName(),
                Units.size((double) Files.size(file)),
                sample.checksum.substring(0, 16)));
    return sample;
  }

  /** Returns the checksum of an intact copy, and deletes it so that it needs room only once. */
  String verifyAndDelete(Path inbox) throws IOException {
    Path copy = inbox.resolve(file.getFileName());
    String found = sha256(copy);
    Files.delete(copy);
    if (!found.equals(checksum)) {
      throw new IOException("the copy has SHA-256 " + found + ", not " + checksum);
    }
    return found;
  }

  /** Writes a file of alternating text and random blocks. */
  private static Path generate(Path folder) throws IOException {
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

  private static String sha256(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      MessageDigest digest = Sha256.create();
      in.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
      return HexFormat.of().formatHex(digest.digest());
    }
  }
}
