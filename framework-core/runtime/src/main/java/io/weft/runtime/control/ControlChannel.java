package io.weft.runtime.control;

import io.weft.Poller;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.peer.PeerChannel;
import io.weft.runtime.session.PeerSession;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SessionKeys;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The channel on which two nodes negotiate their data connections. Sending never blocks.
 *
 * <p>It can move to a better link with no signal lost or reordered: each end's last signal on the
 * old link is {@link Signal.Moved}, and the other end reads the new link only after that.
 */
final class ControlChannel implements PeerChannel {
  private static final Log LOG = Log.named("io.weft");
  private static final int MAX_QUEUED_BYTES = 4 << 20;
  private static final int MAX_LINKS = 16;
  private static final int TICKS_TO_MOVE = 5;

  /** So that one busy peer cannot keep the loop from the others. */
  private static final int SIGNALS_PER_TURN = 64;

  /** The handshake that opened the channel. It can still reach the peer through the rendezvous. */
  private final ControlHandshake origin;

  private final ControlKeepAlive keepAlive = new ControlKeepAlive();
  private final PeerSession session;
  private final ControlLoop loop;
  private final CurrentStack currentStack;
  private final TicketSync tickets;
  private final AtomicReference<@Nullable String> whyClosed = new AtomicReference<>();

  /** Completes with the next signal, or with false when the channel is closed. */
  private final AtomicReference<@Nullable CompletableFuture<Boolean>> nextSignal =
      new AtomicReference<>();

  // Guarded by this. The first link is read, and the last is written.
  private final ArrayDeque<ControlLink> links = new ArrayDeque<>();
  private boolean firstIsDrained;
  private int ticksDrained;

  ControlChannel(
      LocalNode local,
      PeerSession session,
      ControlHandshake origin,
      ControlLoop loop,
      BlockingLink link,
      Assembly assembly) {
    this.session = session;
    this.origin = origin;
    this.loop = loop;
    this.tickets = new TicketSync(local, session.peer, this, origin.trust);
    this.currentStack = new CurrentStack(assembly.toString());
    links.add(new ControlLink(link));
  }

  void start() {
    ControlLink first;
    synchronized (this) {
      first = links.getFirst();
    }
    tickets.sendRevocations();
    first.setReading(true);
    watch(first);
  }

  /** Moves the channel to a better link. Both ends do so for the same links, in the same order. */
  void moveTo(BlockingLink link, Assembly assembly) {
    ControlLink next = new ControlLink(link);
    boolean tooMany;
    synchronized (this) {
      trySend(new Signal.Moved());
      links.add(next);
      tooMany = links.size() > MAX_LINKS;
    }
    currentStack.moveTo(assembly);
    watch(next);
    if (tooMany || !isOpen()) {
      close("the peer opens links and does not move to them");
    }
    dropDrainedLink();
  }

  private void watch(ControlLink one) {
    Poller.Key key =
        loop.register(one.link, (readable, writable) -> serve(one, readable, writable));
    one.watch(key);
    Futures.whenDone(
        one.link.released(),
        () -> {
          key.cancel();
          if (uses(one)) {
            close("it was closed");
          }
        });
  }

  private synchronized boolean uses(ControlLink one) {
    return links.contains(one);
  }

  /** Closes the oldest link, once both ends have sent their last signal on it. */
  private void dropDrainedLink() {
    ControlLink old;
    synchronized (this) {
      if (!firstIsDrained || links.size() == 1 || links.getFirst().queuedBytes() > 0) {
        return;
      }
      firstIsDrained = false;
      ticksDrained = 0;
      old = links.removeFirst();
      links.getFirst().setReading(true);
    }
    old.link.finish();
  }

  @Override
  public synchronized boolean isOpen() {
    return whyClosed.get() == null && links.getLast().link.isOpen();
  }

  @Override
  public synchronized void send(Signal signal) throws SetupException {
    int queued = links.getLast().queuedBytes();
    if (queued > MAX_QUEUED_BYTES) {
      String reason = "the peer has left " + queued + " bytes unread";
      Threads.startVirtual("weft-overflow", () -> close(reason));
      throw lost(reason);
    }
    try {
      links.getLast().send(signal);
    } catch (IOException e) {
      throw lost(Text.reason(e));
    }
  }

  @Override
  public boolean answers(Deadline deadline) throws InterruptedIOException {
    CompletableFuture<Boolean> mine = new CompletableFuture<>();
    CompletableFuture<Boolean> answer =
        Objects.requireNonNullElse(nextSignal.compareAndExchange(null, mine), mine);
    trySend(new Signal.Ping());
    return isOpen() && Futures.await(answer, deadline) && answer.join();
  }

  @Override
  public Optional<Duration> roundTrip() {
    return keepAlive.roundTrip();
  }

  private void completePing(boolean heard) {
    CompletableFuture<Boolean> awaited =
        nextSignal.get() == null ? null : nextSignal.getAndSet(null);
    if (awaited != null) {
      awaited.complete(heard);
    }
  }

  private void serve(ControlLink one, boolean readable, boolean writable) {
    try {
      if (readable) {
        read(one);
      }
      if (writable) {
        push(one);
      }
    } catch (IOException e) {
      if (uses(one)) {
        if (e instanceof EOFException) {
          session.control.markLeft();
        }
        close(e instanceof EOFException ? "the peer has left" : Text.reason(e));
      }
    } catch (RuntimeException | Error e) {
      LOG.error("could not serve the control channel to " + session.peer.name, e);
      close(e.toString());
    }
  }

  private void read(ControlLink one) throws IOException {
    Signal signal;
    for (int i = 0; i < SIGNALS_PER_TURN && isRead(one) && (signal = one.tryRead()) != null; i++) {
      keepAlive.signalReceived();
      completePing(true);
      if (signal instanceof Signal.Moved) {
        synchronized (this) {
          firstIsDrained = true;
          one.setReading(false);
        }
        dropDrainedLink();
      } else if (signal instanceof Signal.Pong) {
        keepAlive.pongReceived(System.nanoTime());
      } else if (signal instanceof Signal.TicketSignal news) {
        tickets.receive(news);
      } else {
        session.receive(this, signal);
      }
    }
  }

  private synchronized boolean isRead(ControlLink one) {
    return !firstIsDrained && one.equals(links.getFirst());
  }

  private void push(ControlLink one) {
    try {
      one.flush();
      dropDrainedLink();
    } catch (IOException theReaderFindsOutNext) {
      // The reader closes the channel, after reading what has arrived.
    }
  }

  @Override
  public void tick() {
    keepAlive.tick(session.isNegotiatingOn(this));
    Optional<String> whyDead =
        moveIsStuck() ? Optional.of("it could not move to a better path") : keepAlive.whyDead();
    if (whyDead.isPresent()) {
      close(whyDead.get());
      return;
    }
    tickets.tick();
    if (keepAlive.wantsPing()) {
      keepAlive.pingSent(System.nanoTime());
      trySend(new Signal.Ping());
    }
    if (keepAlive.stalled()) {
      // The path may be dead, or a frozen process may have lost its name to a newcomer.
      Threads.startVirtual("weft-probe", origin::probe);
    }
  }

  /** Times out a move whose commit or last write was lost, since nothing is read during a move. */
  private synchronized boolean moveIsStuck() {
    ticksDrained += firstIsDrained ? 1 : 0;
    return ticksDrained >= TICKS_TO_MOVE;
  }

  void peerAnsweredElsewhere() {
    keepAlive.answeredViaRendezvous();
  }

  /** The rendezvous could make up a peer's answer, so one counts only against a stalled channel. */
  void closeIfStalled(String reason) {
    if (keepAlive.stalled()) {
      close(reason);
    }
  }

  @Override
  public void close(String reason) {
    boolean first = whyClosed.compareAndSet(null, reason);
    List<ControlLink> all;
    synchronized (this) {
      all = List.copyOf(links);
    }
    for (ControlLink one : all) {
      if (one.link.isOpen()) { // Otherwise a closing node is ending it cleanly.
        one.link.close();
      }
    }
    if (first) {
      origin.channelClosed();
      session.detach(this, lost(reason));
    }
    completePing(false);
  }

  private static SetupException lost(String reason) {
    return new SetupException(
        SetupException.Kind.CHANNEL_LOST, "the control channel was lost: " + reason);
  }

  @Override
  public SessionKeys keys() {
    return origin.keys();
  }

  @Override
  public CurrentStack currentStack() {
    return currentStack;
  }
}
