package io.weft.runtime;

import io.weft.Poller;
import io.weft.support.Text;
import io.weft.support.link.BlockingLink;
import io.weft.support.wire.FrameReader;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The link on which two nodes negotiate their data connections. Sending never blocks. */
final class ControlChannel implements Carrier {
  private static final int MAX_QUEUED_BYTES = 4 << 20;

  /** So that one busy peer cannot keep the loop from the others. */
  private static final int SIGNALS_PER_TURN = 64;

  // Time is counted in ticks of a second, which stand still while this process is paused.
  private static final int TICKS_PER_PING = 15;
  private static final int TICKS_UNTIL_LOST = 45;
  private static final int TICKS_UNTIL_STALLED = 2;

  final Introduction origin;

  private final Remote remote;
  private final BlockingLink link;
  private final String assembly;
  private final FrameReader frames;

  // Guarded by this.
  private final ArrayDeque<ByteBuffer> queue = new ArrayDeque<>();
  private int queuedBytes;
  private Poller.@Nullable Key key;
  private boolean backlog;

  // Written by the loop's thread.
  private int silentTicks;
  private volatile int stalledTicks;

  private volatile String whyClosed = "it was closed";

  ControlChannel(Remote remote, Introduction origin, BlockingLink link, String assembly) {
    this.remote = remote;
    this.origin = origin;
    this.link = link;
    this.assembly = assembly;
    this.frames = new FrameReader(link);
  }

  void start(ControlLoop loop) {
    Poller.Key registered = loop.register(link, this);
    synchronized (this) {
      key = registered;
      registered.interest(true, backlog);
    }
    Background.whenDone(
        link.released(),
        () -> {
          registered.cancel();
          remote.detach(this, lost(whyClosed));
        });
  }

  boolean isOpen() {
    return link.isOpen();
  }

  /** Returns whether a negotiation has waited a while without a word from the peer. */
  boolean stalled() {
    return stalledTicks >= TICKS_UNTIL_STALLED;
  }

  @Override
  public synchronized void send(Signal signal) throws Refusal {
    if (queuedBytes > MAX_QUEUED_BYTES) {
      String reason = "the peer has left " + queuedBytes + " bytes unread";
      Background.start("overflow", () -> close(reason));
      throw lost(reason);
    }
    ByteBuffer frame = FrameReader.frame(signal.encode());
    queue.add(frame);
    queuedBytes += frame.remaining();
    push();
  }

  /** A failure here leaves the closing to the reader, which first takes what has arrived. */
  private synchronized void push() throws Refusal {
    try {
      for (ByteBuffer frame; (frame = queue.peek()) != null && link.tryWrite(frame) > 0; ) {
        if (!frame.hasRemaining()) {
          queuedBytes -= queue.remove().limit();
        }
      }
      setBacklog(!link.tryFlush() || !queue.isEmpty());
    } catch (IOException e) {
      setBacklog(false);
      throw lost(Text.reason(e));
    }
  }

  private void setBacklog(boolean now) {
    if (now != backlog && key != null) {
      key.interest(true, now);
    }
    backlog = now;
  }

  void serve(boolean readable, boolean writable) {
    try {
      byte[] frame;
      for (int i = 0; readable && i < SIGNALS_PER_TURN && (frame = frames.tryRead()) != null; i++) {
        silentTicks = 0;
        stalledTicks = 0;
        remote.broker.receive(this, Signal.decode(frame));
      }
      if (writable) {
        push();
      }
    } catch (Refusal theReaderFindsOutNext) {
      // See push.
    } catch (IOException e) {
      close(e instanceof EOFException ? "the peer has left" : Text.reason(e));
    } catch (RuntimeException | Error e) {
      Log.bug("could not serve the control channel to " + remote.peer.name, e);
      close(e.toString());
    }
  }

  void tick() {
    if (++silentTicks >= TICKS_UNTIL_LOST) {
      close("the peer has been silent for " + TICKS_UNTIL_LOST + " s");
      return;
    }
    if (silentTicks % TICKS_PER_PING == 0) {
      Broker.tell(this, new Signal.Ping());
    }
    stalledTicks = remote.broker.opening(this).isEmpty() ? 0 : stalledTicks + 1;
    if (stalled()) {
      // A frozen process keeps its links, but may have lost its name to a newcomer.
      Background.start("probe", origin::probe);
    }
  }

  void close(String reason) {
    if (link.isOpen()) {
      whyClosed = reason;
      link.close();
    }
  }

  private static Refusal lost(String reason) {
    return new Refusal(Refusal.Kind.CHANNEL_LOST, "the control channel was lost: " + reason);
  }

  @Override
  public SessionKeys keys() {
    return origin.keys();
  }

  @Override
  public String assembly() {
    return assembly;
  }
}
