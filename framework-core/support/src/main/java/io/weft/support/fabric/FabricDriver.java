package io.weft.support.fabric;

import io.weft.Finding;
import io.weft.internal.text.Text;
import io.weft.spi.Attribute;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Quantities;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.spi.Values;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The base class of a driver for a fast fabric. It provides the handshake, flow control, waiting,
 * heartbeats, connection reuse and the limits. A subclass supplies the calls into its library, as a
 * {@link Fabric}.
 */
public abstract class FabricDriver implements Component {
  private static final int MIN_RING_BYTES = 64 << 10;
  private static final int MAX_RING_BYTES = 64 << 20;

  /** Through the kernel's TCP a slot costs several system calls, so its slots are large. */
  private static final int TCP_RING_BYTES = 4 << 20;

  /** The setting of a driver with ports that {@linkplain Fabric.Port#sharesWorkers share}. */
  protected static final Attribute WORKERS = FabricLimits.WORKERS;

  private final int dataRingBytes;

  /** Takes the ring of a data link whose assembly gives no {@code size}. */
  protected FabricDriver(int dataRingBytes) {
    this.dataRingBytes = dataRingBytes;
  }

  /** Starts the descriptor of such a driver, with the attribute and settings that all have. */
  protected static Descriptor declare(String name, String summary) {
    return Descriptor.of(SPI_VERSION, Descriptor.Kind.DRIVER, name, summary)
        .withWireVersion(2)
        .withTraits(Trait.FABRIC)
        .withAttribute(
            Attribute.of(
                "size",
                "The ring of each direction.",
                "a power of two from 64k to 64m",
                FabricDriver::isRingSize))
        .withSetting(FabricLimits.MEMORY)
        .withSetting(FabricLimits.ENDPOINTS);
  }

  private static boolean isRingSize(String text) {
    long bytes = Quantities.size(text);
    return bytes >= MIN_RING_BYTES && bytes <= MAX_RING_BYTES && Long.bitCount(bytes) == 1;
  }

  /** Opens the library for one node. */
  protected abstract Fabric openFabric(Host host) throws IOException;

  /** Returns what an assembly lets the library run on. */
  protected abstract Via via(Values attributes);

  @Override
  public final Link open(Setup setup, Deadline deadline) throws IOException {
    Via via = via(setup.attributes());
    FabricHandshake handshake =
        new FabricHandshake(
            setup,
            manager(setup.host()),
            setup.peer().keep(FabricConnectionPool.class, FabricConnectionPool::new),
            ringBytes(setup, via),
            via,
            deadline);
    return setup.initiator() ? handshake.initiate() : handshake.accept();
  }

  private int ringBytes(Setup setup, Via via) {
    Optional<String> size = setup.attributes().find("size");
    if (size.isPresent()) {
      return (int) Quantities.size(size.get());
    }
    return setup.control() ? MIN_RING_BYTES : via == Via.TCP ? TCP_RING_BYTES : dataRingBytes;
  }

  private FabricConnectionManager manager(Host host) throws IOException {
    return host.keep(
        FabricConnectionManager.class,
        () ->
            new FabricConnectionManager(
                descriptor().name(),
                openFabric(host),
                FabricLimits.of(descriptor(), host.settings()),
                PinnedMemory::bytes));
  }

  /**
   * Sends a slot between two endpoints of this host, on each port until one works. Without a
   * fabric, a node still works.
   */
  @Override
  public List<Finding> examine(Host host, Deadline deadline) {
    String name = descriptor().name();
    List<Finding> findings = new ArrayList<>();
    try {
      FabricConnectionManager manager = manager(host);
      for (Fabric.Port port : manager.ports(Via.FABRIC, Optional.empty())) {
        try {
          String way = sendToSelf(manager, port, deadline);
          findings.add(new Finding(name, Finding.Level.OK, "sent a message to itself on " + way));
          break;
        } catch (NoFabricException e) {
          throw e;
        } catch (IOException e) {
          findings.add(
              new Finding(name, Finding.Level.WARNING, port.name() + ": " + Text.reason(e)));
          if (deadline.expired()) {
            break;
          }
        }
      }
    } catch (NoFabricException e) {
      findings.add(new Finding(name, Finding.Level.NOTE, Text.reason(e)));
    } catch (IOException e) {
      findings.add(new Finding(name, Finding.Level.WARNING, Text.reason(e)));
    }
    return findings;
  }

  private String sendToSelf(FabricConnectionManager manager, Fabric.Port port, Deadline deadline)
      throws IOException {
    FabricConnection one = manager.open(dataRingBytes, Via.FABRIC, List.of(port));
    try (BlockingLink out = new BlockingLink(new FabricLink(one, one::destroy), "a trial")) {
      FabricConnection other = manager.open(dataRingBytes, Via.FABRIC, List.of(port));
      try (BlockingLink in = new BlockingLink(new FabricLink(other, other::destroy), "a trial")) {
        one.connect(other.endpoint.address());
        other.connect(one.endpoint.address());
        out.write(ByteBuffer.allocate(one.slots.slotBytes()), deadline);
        in.readFully(ByteBuffer.allocate(one.slots.slotBytes()), deadline);
        return one.endpoint.describe();
      }
    }
  }
}
