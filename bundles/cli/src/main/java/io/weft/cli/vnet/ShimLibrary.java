package io.weft.cli.vnet;

import io.weft.cli.jvm.WeftClassPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Finds the shim in this installation. */
final class ShimLibrary {
  static final String FILE_NAME = "libweft-shim.so";

  private ShimLibrary() {}

  /**
   * Returns the file that the property {@code weft.shim} names, or else the one in the folder
   * {@code native} beside the jar of this class.
   *
   * @throws IOException saying what to install, if there is none that this host can load
   */
  static Path locate() throws IOException {
    if (!"Linux".equals(System.getProperty("os.name"))) {
      throw new IOException("weft run needs Linux; use weft forward or weft proxy on this system");
    }
    String named = System.getProperty("weft.shim");
    Path file =
        named != null
            ? Path.of(named)
            : WeftClassPath.location(ShimLibrary.class).resolveSibling("native").resolve(FILE_NAME);
    if (!Files.isRegularFile(file)) {
      throw new IOException(
          "weft run needs %s, which is built only where there is a C compiler; install one (apt-get"
                  .formatted(file)
              + " install gcc libc6-dev, or dnf install gcc), and build Weft again");
    }
    if (!ElfFile.read(file).filter(ElfFile::matchesThisProcess).isPresent()) {
      throw new IOException(
          file + " is not for this processor; install Weft's archive for it, or build Weft here");
    }
    return file.toRealPath();
  }
}
