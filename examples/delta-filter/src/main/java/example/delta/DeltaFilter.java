package example.delta;

import io.weft.spi.*;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** Sends each byte as its difference from the one before, so that smooth data compresses. */
public final class DeltaFilter implements BundleActivator, Component {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(SPI_VERSION, Descriptor.Kind.FILTER, "delta", "Sends differences of bytes.")
          .withTraits(Trait.PROMPT);

  @Override
  public void start(BundleContext context) {
    context.registerService(Component.class, this, null);
  }

  @Override
  public void stop(BundleContext context) {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    return new DeltaLink(setup.below(deadline));
  }

  private static final class DeltaLink extends FilterLink {
    private final ByteBuffer differences = ByteBuffer.allocate(16 * 1024);
    private byte lastWritten;
    private byte lastRead;

    DeltaLink(Link below) {
      super(below);
    }

    @Override
    public int read(ByteBuffer dst) throws IOException {
      int from = dst.position();
      int count = below.read(dst);
      for (int i = from; i < dst.position(); i++) {
        lastRead += dst.get(i);
        dst.put(i, lastRead);
      }
      return count;
    }

    @Override
    public int write(ByteBuffer src) throws IOException {
      differences.clear();
      byte previous = lastWritten;
      for (int i = src.position(); i < src.limit() && differences.hasRemaining(); i++) {
        differences.put((byte) (src.get(i) - previous));
        previous = src.get(i);
      }
      // The link below may take only a part, and the rest is offered again.
      int count = below.write(differences.flip());
      if (count > 0) {
        lastWritten = src.position(src.position() + count).get(src.position() - 1);
      }
      return count;
    }
  }
}
