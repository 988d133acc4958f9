package io.weft.component.zstd;

import com.github.luben.zstd.util.Native;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.NativeCode;
import io.weft.support.compress.CompressingLink;
import io.weft.support.compress.Levels;
import io.weft.support.compress.Workspaces;
import java.io.IOException;
import java.util.Optional;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** Compresses with Zstandard, whose native library is loaded when this bundle is first needed. */
public final class ZstdFilter implements Component, BundleActivator {
  /** The levels above 19 differ only in their windows, which are far larger than a block. */
  private static final Levels LEVELS = new Levels(3, 19);

  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION, Descriptor.Kind.FILTER, "zstd", "Strong compression for slow links.")
          .withWireVersion(CompressingLink.WIRE_VERSION)
          .withTraits(Trait.PROMPT)
          .withAttribute(LEVELS.attribute());

  private final Workspaces<Workspace> workspaces =
      new Workspaces<>(Workspace::new, Workspace::free);

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    try {
      Native.load();
      return Optional.empty();
    } catch (LinkageError e) {
      return Optional.of(NativeCode.explain(e));
    }
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    return LEVELS.over(
        setup.below(deadline), setup.attributes(), level -> new ZstdCodec(level, workspaces));
  }

  @Override
  public void start(BundleContext context) {
    context.registerService(Component.class, this, null);
  }

  @Override
  public void stop(BundleContext context) {
    workspaces.close();
  }
}
