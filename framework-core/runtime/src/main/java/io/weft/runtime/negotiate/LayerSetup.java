package io.weft.runtime.negotiate;

import static java.util.Objects.requireNonNull;

import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.ComponentRegistry;
import io.weft.runtime.local.StackPlan;
import io.weft.runtime.signal.SetupException;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.FilterLink;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Paths;
import io.weft.spi.Peer;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.spi.Values;
import io.weft.support.link.BlockingLink;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** Opens one layer of a stack. It is the {@link Setup} that the layer's component is given. */
final class LayerSetup implements Setup, Closeable {
  private static final Log LOG = Log.named("io.weft");

  /** A failure that already names the layer in which it happened. */
  private static final class Failure extends IOException {
    private static final long serialVersionUID = 1;

    Failure(String message, Throwable cause) {
      super(message, cause);
    }
  }

  private final StackNegotiation negotiation;
  private final NegotiationContext context;
  private final StackPlan plan;
  private final int index;
  private final String layerId;
  private final ComponentProvider provider;
  private final Deadline openDeadline;
  private final CleanupStack cleanup = new CleanupStack();
  private @Nullable Link link;

  private LayerSetup(
      StackNegotiation negotiation, int index, String layerId, Deadline openDeadline) {
    this.context = negotiation.context;
    this.openDeadline = openDeadline;
    this.plan = negotiation.plan;
    this.negotiation = negotiation;
    this.index = index;
    this.layerId = layerId;
    this.provider = plan.components().get(index);
  }

  /** Opens the layer at {@code index}, which opens those below it. */
  static LayerSetup open(StackNegotiation negotiation, int index, String layerId, Deadline deadline)
      throws IOException {
    LayerSetup layer = new LayerSetup(negotiation, index, layerId, deadline);
    try {
      layer.link = requireNonNull(layer.provider.component.open(layer, deadline), "no link");
      return layer;
    } catch (SetupException | Failure e) {
      layer.releaseResources();
      throw e;
    } catch (IOException | RuntimeException | Error e) {
      layer.releaseResources();
      String reason = e instanceof IOException ? Text.reason(e) : e.toString();
      boolean alone = negotiation.whole.layers().size() == 1;
      throw new Failure(alone ? reason : layer.provider.name() + ": " + reason, e);
    }
  }

  Link link() {
    return requireNonNull(link);
  }

  /** Closes all but the link, whose new owner has done that. */
  void releaseResources() {
    cleanup.close();
    negotiation.messages.close(layerId);
  }

  @Override
  public void close() {
    Resources.closeQuietly(link);
    releaseResources();
  }

  @Override
  public boolean initiator() {
    return negotiation.initiator;
  }

  @Override
  public boolean control() {
    return negotiation.request.service() == null;
  }

  @Override
  public boolean inBand() {
    return negotiation.channel instanceof SharedLinkChannel;
  }

  @Override
  public Values attributes() {
    Assembly.Layer written = plan.assembly().layers().get(index);
    return new Values(provider.descriptor.attributes(), written.attributes());
  }

  @Override
  public Host host() {
    return context.hosts().viewFor(provider);
  }

  @Override
  public Peer peer() {
    return context.peer().viewFor(provider);
  }

  @Override
  public void send(byte[] message) throws IOException {
    if (message.length > MAX_MESSAGE_BYTES) {
      throw new IllegalArgumentException(
          "a message has " + message.length + " bytes; the limit is " + MAX_MESSAGE_BYTES);
    }
    negotiation.send(layerId, message.clone());
  }

  @Override
  public byte[] receive(Deadline deadline) throws IOException {
    return negotiation.receive(layerId, deadline);
  }

  @Override
  public byte[] secret(String label) {
    return negotiation.channel.keys().secret(negotiation.id, negotiation.initiator, layerId, label);
  }

  @Override
  public SSLEngine newTlsEngine() {
    return context.newTlsEngine(initiator());
  }

  @Override
  public Link below(int lane, int attempt, Deadline deadline) throws IOException {
    if (index + 1 == plan.components().size()) {
      throw new IllegalStateException(
          "a driver has nothing below it, and a layer that moves has paths");
    }
    String belowId = layerId + "/" + lane + "." + attempt;
    return cleanup.own(new Below(open(negotiation, index + 1, belowId, deadline)));
  }

  @Override
  public Paths paths(Duration timeout) throws IOException {
    require(Trait.MOVES);
    negotiation.setPathTimeout(timeout);
    BranchOpener branches = context.data().branches();
    PathSlot slot = own(negotiation.pathSlot(layerId));
    StackRole.Path role = new StackRole.Path(layersDownToHere(), negotiation.id, layerId);
    run("search", branches.searchPaths(negotiation, role, stackBelow(), slot, openDeadline));
    return slot;
  }

  @Override
  public <T> T shareBelow(Class<T> type, Function<Link, T> maker, Deadline deadline)
      throws IOException {
    require(Trait.SHARES);
    StackRole.Shared role = new StackRole.Shared(layersDownToHere());
    if (isLane(role)) {
      return maker.apply(own(new BlockingLink(below(deadline), "the lane")).lend());
    }
    BranchOpener branches = context.data().branches();
    SharedLink shared = branches.joinSharedLink(negotiation, layerId, role, stackBelow(), deadline);
    T multiplexer = shared.share(type, maker, deadline);
    negotiation.runOver(shared);
    return multiplexer;
  }

  private List<Assembly.Layer> layersDownToHere() {
    return negotiation.role.layersAbove(plan.assembly(), index + 1);
  }

  private boolean isLane(StackRole role) {
    for (Assembly.Layer above : role.above()) {
      ComponentRegistry registry = context.local().registry();
      if (registry.find(above.component()).filter(found -> found.has(Trait.STRIPES)).isPresent()) {
        return true;
      }
    }
    return false;
  }

  private void require(Trait trait) {
    if (!provider.has(trait)) {
      throw new IllegalStateException("it does not declare " + trait);
    }
  }

  private Assembly stackBelow() {
    List<Assembly.Layer> layers = plan.assembly().layers();
    return new Assembly(layers.subList(index + 1, layers.size()));
  }

  @Override
  public <T extends Closeable> T own(T resource) {
    return cleanup.own(resource);
  }

  @Override
  public void run(String name, Task task) {
    cleanup.startThread(
        "weft-" + provider.name() + "-" + name,
        () -> {
          try {
            task.run();
          } catch (IOException | InterruptedException e) {
            LOG.debug(Thread.currentThread().getName() + " ended", e);
          }
        });
  }

  /** A lower layer's link, which takes that layer's resources with it, and closes only once. */
  private final class Below extends FilterLink {
    private final LayerSetup layer;
    private final AtomicBoolean closed = new AtomicBoolean();

    Below(LayerSetup layer) {
      super(layer.link());
      this.layer = layer;
    }

    @Override
    public boolean deferEnd() throws IOException {
      return below.deferEnd();
    }

    @Override
    public void close() {
      if (!closed.getAndSet(true)) {
        cleanup.disown(this);
        layer.close();
      }
    }
  }
}
