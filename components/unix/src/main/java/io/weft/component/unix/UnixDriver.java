package io.weft.component.unix;

import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.NativeCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/**
 * Abstract Unix sockets, between one user's processes in one network namespace. It needs no shared
 * folder. This class names nothing of jnr, which is loaded by the first link.
 */
public final class UnixDriver implements Component, BundleActivator {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION,
              Descriptor.Kind.DRIVER,
              "unix",
              "A Unix socket between one user's processes in one network namespace.")
          .withTraits(Trait.HOST_ONLY);

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    return "Linux".equals(System.getProperty("os.name"))
            && List.of("amd64", "aarch64").contains(System.getProperty("os.arch"))
        ? whyCannotUnpack()
        : Optional.of("it needs Linux on x86-64 or AArch64");
  }

  /** Where jnr cannot run its library in the temporary folder, it would try the working folder. */
  private static Optional<String> whyCannotUnpack() {
    try {
      Path probe = Files.createTempFile("weft-", ".so");
      try {
        return probe.toFile().setExecutable(true) && Files.isExecutable(probe)
            ? Optional.empty()
            : Optional.of(NativeCode.explain("no file there may be executed"));
      } finally {
        Files.delete(probe);
      }
    } catch (IOException e) {
      return Optional.of(NativeCode.explain(e.getClass().getSimpleName()));
    }
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    try {
      return Meeting.open(setup, deadline);
    } catch (LinkageError e) {
      throw new IOException("unix is unavailable: " + NativeCode.explain(e), e);
    }
  }

  @Override
  public void start(BundleContext context) {
    context.registerService(Component.class, this, null);
  }

  @Override
  public void stop(BundleContext context) {}
}
