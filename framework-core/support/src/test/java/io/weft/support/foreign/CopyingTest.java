package io.weft.support.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CopyingTest {
  private static final int MOST = 40_000;
  private static final boolean X86 = "amd64".equals(System.getProperty("os.arch"));

  @Test
  void theInstructionsAreThoseOfTheListing(@TempDir Path folder) throws Exception {
    Files.writeString(folder.resolve("a.s"), StreamingStores.LISTING.replaceAll("(?m)^\\S+", ""));
    String script =
        "x86_64-linux-gnu-as a.s && x86_64-linux-gnu-objcopy -O binary -j .text a.out a.bin";
    Process assembler = new ProcessBuilder("sh", "-c", script).directory(folder.toFile()).start();

    assertEquals(
        0, assembler.waitFor(), new String(assembler.getErrorStream().readAllBytes(), UTF_8));
    assertArrayEquals(Files.readAllBytes(folder.resolve("a.bin")), StreamingStores.code());
  }

  @Property(tries = 200, seed = "3")
  void streamingCopiesWholeLinesAndNothingElse(@ForAll long seed) {
    Random random = new Random(seed);
    ByteBuffer ring = ByteBuffer.allocateDirect(MOST + 512).alignedSlice(64);
    ByteBuffer src = source(random);
    int at = random.nextBoolean() ? 64 * random.nextInt(4) : random.nextInt(256);
    int length = random.nextInt(src.remaining() + 1);

    int done = StreamingStores.copy(ring, at, src, length);

    assertEquals(X86 && at % 64 == 0 ? length - length % 64 : 0, done);
    assertEquals(ByteBuffer.allocate(ring.capacity()).put(at, src, src.position(), done), ring);
  }

  @Test
  void everyCopyIsWholeThroughManyTrials() {
    Random random = new Random(1);
    RingCopier copier = new RingCopier();
    ByteBuffer ring = ByteBuffer.allocateDirect(MOST + 512).alignedSlice(64);
    for (int i = 0; i < 2000; i++) {
      ByteBuffer src = source(random);
      int at = 32 * random.nextInt(4);
      copier.copy(ring, at, src, src.remaining());
      assertEquals(src, ring.slice(at, src.remaining()));
    }
  }

  private static ByteBuffer source(Random random) {
    byte[] bytes = new byte[100 + random.nextInt(MOST - 100)];
    random.nextBytes(bytes);
    ByteBuffer src =
        random.nextBoolean()
            ? ByteBuffer.wrap(bytes)
            : ByteBuffer.allocateDirect(bytes.length).put(bytes);
    return (random.nextBoolean() ? src : src.asReadOnlyBuffer()).position(random.nextInt(100));
  }
}
