package io.weft.runtime.session;

import io.weft.runtime.peer.PeerChannel;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SessionKeys;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/**
 * One direction of a control channel in memory. Signals are encoded, and read on another thread.
 */
final class MemoryChannel implements PeerChannel {
  final List<Signal> sent = new CopyOnWriteArrayList<>();

  /** Whether signals are lost on the way. */
  volatile boolean dropping;

  private final ExecutorService reader =
      Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());
  private final SessionKeys keys;
  private final Consumer<Signal> receiver;

  MemoryChannel(SessionKeys keys, Consumer<Signal> receiver) {
    this.keys = keys;
    this.receiver = receiver;
  }

  /** Returns the types of the signals that have been sent, in order. */
  List<String> types() {
    return sent.stream().map(signal -> signal.getClass().getSimpleName()).toList();
  }

  @Override
  public synchronized void send(Signal signal) throws IOException {
    if (!isOpen()) {
      throw new SetupException(SetupException.Kind.CHANNEL_LOST, "the channel is closed");
    }
    Signal decoded = Signal.decode(signal.encode());
    sent.add(decoded);
    if (!dropping) {
      reader.execute(() -> receiver.accept(decoded));
    }
  }

  @Override
  public SessionKeys keys() {
    return keys;
  }

  @Override
  public CurrentStack currentStack() {
    return new CurrentStack("memory");
  }

  @Override
  public boolean isOpen() {
    return !reader.isShutdown();
  }

  @Override
  public boolean answers(Deadline deadline) {
    return isOpen() && !dropping;
  }

  @Override
  public void tick() {}

  @Override
  public synchronized void close(String reason) {
    reader.shutdown();
  }
}
