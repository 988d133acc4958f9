package io.weft.component.lz4;

import io.weft.internal.log.Log;
import io.weft.support.compress.Codec;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import net.jpountz.util.Native;
import org.jspecify.annotations.Nullable;

/** The LZ4 block format. */
public final class Lz4Codec implements Codec {
  /** Made on first use, so that listing the components loads no native library. */
  private static @Nullable Lz4Codec nativeCodec;

  private final LZ4Compressor compressor;
  private final LZ4SafeDecompressor decompressor;

  public Lz4Codec(LZ4Factory factory) {
    compressor = factory.fastCompressor();
    decompressor = factory.safeDecompressor();
  }

  /** Inside a bundle the library's own {@code fastestInstance()} never tries the native codec. */
  static synchronized Lz4Codec fastest() {
    try {
      if (nativeCodec == null) {
        // Unlike the classes that would call it as they are initialised, this can be tried again.
        Native.load();
        removeUnpackedLibrary();
        nativeCodec = new Lz4Codec(LZ4Factory.nativeInstance());
      }
      return nativeCodec;
    } catch (LinkageError | AssertionError | RuntimeException e) {
      // An unknown processor, a temporary folder that is read-only or noexec, or a shortage.
      Log.named("io.weft").debug("lz4 uses its slower codec, in Java", e);
      return new Lz4Codec(LZ4Factory.safeInstance());
    }
  }

  /**
   * Deletes this process's temporary copy of the native library, which lz4-java does only on an
   * orderly exit. Other processes may be about to load theirs.
   */
  private static void removeUnpackedLibrary() {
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

  @Override
  public String name() {
    return "lz4";
  }

  @Override
  public int maxRunBytes() {
    return 256 * 1024;
  }

  @Override
  public int maxPackedBytes(int plainBytes) {
    return compressor.maxCompressedLength(plainBytes);
  }

  @Override
  public int compress(ByteBuffer src, int srcIndex, int plainBytes, ByteBuffer dst, int dstIndex) {
    return compressor.compress(
        src, srcIndex, plainBytes, dst, dstIndex, maxPackedBytes(plainBytes));
  }

  @Override
  public void decompress(
      ByteBuffer src, int srcIndex, int packedBytes, ByteBuffer dst, int dstIndex, int plainBytes)
      throws IOException {
    int count;
    try {
      count = decompressor.decompress(src, srcIndex, packedBytes, dst, dstIndex, plainBytes);
    } catch (LZ4Exception | IndexOutOfBoundsException e) {
      throw corrupt("a block is malformed");
    }
    checkLength(plainBytes, count);
  }
}
