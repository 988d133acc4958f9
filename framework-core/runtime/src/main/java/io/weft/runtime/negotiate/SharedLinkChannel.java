package io.weft.runtime.negotiate;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.runtime.peer.ControlReconnector;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SessionKeys;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
import io.weft.spi.Assembly;
import io.weft.spi.Multiplexer;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;

/**
 * Carries signals <i>in band</i>: on a shared link, in order with the bytes of its streams. A
 * connection that is negotiated here opens with one signal, on the threads that use the link.
 */
final class SharedLinkChannel implements SignalChannel {
  static final String NOT_PRIVATE = "the shared link has moved to a path that is not encrypted";

  private static final Log LOG = Log.named("io.weft");

  private record Privacy(String assembly, boolean isPrivate) {}

  final SharedLink sharedLink;
  private final StackNegotiation stack;
  private final Multiplexer multiplexer;
  private final ControlReconnector control;
  private volatile Privacy privacy = new Privacy("", false);

  SharedLinkChannel(
      SharedLink sharedLink,
      Multiplexer multiplexer,
      ControlReconnector control,
      BiConsumer<SharedLinkChannel, Signal> receiver) {
    this.sharedLink = sharedLink;
    this.stack = sharedLink.negotiation;
    this.multiplexer = multiplexer;
    this.control = control;
    multiplexer.receiveWith(message -> receive(message, receiver));
  }

  private void receive(byte[] message, BiConsumer<SharedLinkChannel, Signal> receiver) {
    try {
      if (isPrivate()) {
        receiver.accept(this, Signal.decode(message));
      }
    } catch (ProtocolException | RuntimeException e) {
      LOG.debug("a bad signal from " + stack.request.peer(), e);
      // Closing waits for the link's reader, which is this thread.
      Threads.startVirtual("weft-abort", () -> stack.abort(SetupException.of(e)));
    }
  }

  /** Returns whether the path in use keeps others from reading or forging signals. */
  boolean isPrivate() {
    String assembly = stack.currentStack.assembly();
    Privacy known = privacy;
    if (!known.assembly.equals(assembly)) {
      List<Assembly.Layer> layers = Assembly.parse(assembly).layers();
      Assembly below = new Assembly(layers.subList(stack.role.above().size(), layers.size()));
      known = new Privacy(assembly, stack.context.local().policy().isPrivate(below));
      privacy = known;
    }
    return known.isPrivate;
  }

  @Override
  public void send(Signal signal) throws IOException {
    if (!isPrivate()) {
      throw new IOException(NOT_PRIVATE);
    }
    multiplexer.send(signal.encode());
  }

  /** Falls back on the control channel. */
  @Override
  public void trySend(Signal signal) {
    try {
      send(signal);
    } catch (IOException unusable) {
      control.sendIfConnected(signal);
    }
  }

  /** Returns the latest control channel. */
  SignalChannel control() {
    return Objects.requireNonNullElse(control.current(), stack.channel);
  }

  @Override
  public SessionKeys keys() {
    return stack.channel.keys();
  }

  @Override
  public CurrentStack currentStack() {
    return control().currentStack();
  }
}
