package io.weft.it.channels;

import io.weft.it.RunningBundles;
import io.weft.launcher.FelixLauncher;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Launcher;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import java.io.IOException;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;

/** Registers components that a test makes for its purpose, in the framework of its nodes. */
final class TestComponents {
  interface Opener {
    Link open(Setup setup, Deadline deadline) throws IOException;
  }

  private record Made(Descriptor descriptor, Opener opener) implements Component {
    @Override
    public Link open(Setup setup, Deadline deadline) throws IOException {
      return opener.open(setup, deadline);
    }
  }

  private final BundleContext framework;

  /** Takes the framework of a grid's nodes, one of which must have joined. */
  TestComponents(OpenGrid grid) throws IOException {
    try (Launcher.Lease lease = new FelixLauncher().launch(grid.plugins())) {
      framework = RunningBundles.named(lease, "weft-runtime").getBundleContext();
    }
  }

  ServiceRegistration<Component> register(
      Descriptor.Kind kind, String name, Opener opener, Trait... traits) {
    Descriptor descriptor =
        Descriptor.of(Component.SPI_VERSION, kind, name, "For a test.").withTraits(traits);
    return framework.registerService(Component.class, new Made(descriptor, opener), null);
  }
}
