package io.weft.component.unix;

import io.weft.internal.files.NativeLibraryFolder;
import io.weft.internal.text.Text;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.foreign.Library;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Optional;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;

/**
 * The {@code unix} driver: abstract Unix sockets between one user's processes in one network
 * namespace, which need no shared folder. This class refers to no jnr type, so that jnr is loaded
 * only by the first link.
 */
final class UnixDriver implements Component, AutoCloseable {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION,
              Descriptor.Kind.DRIVER,
              "unix",
              "A Unix socket between one user's processes in one network namespace.")
          .withTraits(Trait.HOST_ONLY);

  private final Bundle bundle = FrameworkUtil.getBundle(UnixDriver.class);

  /**
   * The bundle's own folder: what a killed process leaves there goes with the framework's cache.
   */
  private final Path scratch = bundle.getDataFile("").toPath();

  private final JnrLoader jnr =
      new JnrLoader(Collections.list(bundle.findEntries("/", "*.jar", false)), scratch);

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    return Library.whyUnsupported().or(this::whyCannotUnpack);
  }

  /** Finds out without loading jnr, which takes a good part of a second. */
  private Optional<String> whyCannotUnpack() {
    try {
      Path probe = Files.createTempFile(Files.createDirectories(scratch), "weft-", ".so");
      try {
        return probe.toFile().setExecutable(true) && Files.isExecutable(probe)
            ? Optional.empty()
            : Optional.of(NativeLibraryFolder.explain("no file there may be executed"));
      } finally {
        Files.delete(probe);
      }
    } catch (IOException e) {
      return Optional.of(NativeLibraryFolder.explain(Text.fileReason(e)));
    }
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    try {
      return jnr.load().open(setup, deadline);
    } catch (LinkageError e) {
      throw new IOException("unix is unavailable: " + NativeLibraryFolder.explain(e), e);
    }
  }

  @Override
  public void close() {
    jnr.close();
  }
}
