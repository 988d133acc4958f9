package io.weft.component.resume;

import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.stream.ReliableLink;
import io.weft.internal.text.Text;
import io.weft.spi.Link;
import io.weft.spi.Paths;
import io.weft.spi.Watch;
import io.weft.support.flow.FrameTransport;
import io.weft.support.flow.Wire;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link ResumableStream} on the paths that the runtime finds. It sends keep-alives, reports
 * a silent path so that the runtime looks for another, and fails the stream at the timeout.
 */
final class ResumingLink extends ReliableLink<ResumableStream> implements FrameTransport.Provider {
  private final Paths paths;
  private final Duration timeout;

  /** Whether anything has arrived since the last tick. */
  private final AtomicBoolean heard = new AtomicBoolean();

  // Changed under this.
  private volatile @Nullable PathEnd current;
  private volatile boolean closed;
  private volatile @Nullable SharedTransport shared;

  ResumingLink(Paths paths, ResumableStream stream, Duration timeout) {
    super(stream);
    this.paths = paths;
    this.timeout = timeout;
  }

  void followPaths() {
    try {
      while (true) {
        PathEnd fresh = new PathEnd(paths.next());
        PathEnd unused;
        synchronized (this) {
          unused = closed ? fresh : current;
          current = closed ? null : fresh;
        }
        fresh.wire.start();
        if (unused != null) {
          unused.wire.close();
        }
      }
    } catch (IOException e) {
      end(Text.reason(e), Wire::close);
    }
  }

  /** Outlasts a shortage of memory, since nothing else ends a stream that has lost its path. */
  void runTimer() {
    Threads.runUntilInterrupted(this::tickUntilClosed);
  }

  private void tickUntilClosed() throws InterruptedException {
    PathLiveness liveness = new PathLiveness();
    PathEnd watched = null;
    for (long progress = 0; !closed; ) {
      PeriodicTask.sleep(Duration.ofMillis(liveness.tickMillis()));
      PathEnd path = current;
      if (!Objects.equals(path, watched)) {
        watched = path;
        liveness.pathChanged();
      }
      long before = progress;
      progress = stream.progress();
      boolean peerBusy = path != null && path.channel().isPeerBusy();
      if (liveness.tick(heard.getAndSet(false), progress > before, peerBusy)) {
        stream.requestKeepAlive(liveness.isBusy());
        send();
      }
      if (liveness.peerSilentMillis() >= timeout.toMillis()) {
        end(
            "the other end has been out of reach for %s s, which is the patience of resume%s"
                .formatted(timeout.toSeconds(), paths.obstacle().map(why -> ": " + why).orElse("")),
            Wire::close);
      } else if (path != null && liveness.isPathStalled()) {
        path.reportStall();
      }
    }
  }

  private void end(String reason, Consumer<Wire> closing) {
    PathEnd last;
    SharedTransport above;
    synchronized (this) {
      stream.fail(reason);
      above = closed ? null : shared;
      closed = true;
      last = current;
      current = null;
    }
    if (above != null) {
      above.reportEnd();
    }
    if (last != null) {
      closing.accept(last.wire);
    }
    paths.close();
  }

  @Override
  protected void send() {
    PathEnd path = current;
    if (path != null) {
      path.wire.send();
    }
  }

  @Override
  protected boolean receive() {
    PathEnd path = current;
    return path != null && path.wire.receive();
  }

  @Override
  protected void awaitedBy(Watch watch) {
    PathEnd path = current;
    if (path != null) {
      path.wire.awaitedBy(watch);
    }
  }

  @Override
  public FrameTransport transport(Link outer, FrameTransport.Client client) {
    return new SharedTransport(outer, client);
  }

  /**
   * An abandoned path is aborted, so an orderly close of a path means that the stream is closed.
   */
  @Override
  public void close() {
    end("it is closed", Wire::finish);
    stream.inbox.shut();
  }

  /** Serves a multiplexer, whose frames are parsed on the thread that reads the path. */
  private final class SharedTransport implements FrameTransport {
    private final Link outer;
    private final Client client;
    private final AtomicBoolean endReported = new AtomicBoolean();

    SharedTransport(Link outer, Client client) {
      this.outer = outer;
      this.client = client;
    }

    @Override
    public void start() {
      synchronized (ResumingLink.this) {
        shared = this;
        if (closed) {
          reportEnd();
          return;
        }
      }
      try {
        stream.deliverTo(client);
        send();
      } catch (IOException e) {
        Threads.startVirtual("weft-resume-end", () -> end(Text.reason(e), Wire::close));
      }
    }

    /** A read of the outer link throws the runtime's reason, if the runtime has closed it. */
    void reportEnd() {
      if (endReported.getAndSet(true)) {
        return;
      }
      Threads.startVirtual(
          "weft-resume-end",
          () -> {
            IOException failure = null;
            try {
              outer.read(ByteBuffer.allocate(1));
            } catch (IOException e) {
              failure = e;
            }
            client.ended(failure);
          });
    }

    @Override
    public int room() {
      return stream.room();
    }

    @Override
    public void put(ByteBuffer head, ByteBuffer body, int count) {
      stream.put(head, body, count);
    }

    @Override
    public void send() {
      ResumingLink.this.send();
    }

    @Override
    public void sendSoon() {
      PathEnd path = current;
      if (path != null) {
        path.wire.sendSoon();
      }
    }

    @Override
    public void awaitedBy(Watch watch) {
      ResumingLink.this.awaitedBy(watch);
    }

    @Override
    public void close() {
      outer.close();
    }
  }

  /** Connects the stream to one path, and detects when that path is silent or broken. */
  private final class PathEnd extends ChannelEnd<ResumableStream.PathChannel> {
    private final Link link;
    private final Wire wire;

    // Guarded by this.
    private boolean stalled;

    PathEnd(Link link) {
      super(stream.newChannel(), ResumableStream.BACKLOG_BYTES);
      this.link = link;
      this.wire = new Wire("resume", link, this);
    }

    ResumableStream.PathChannel channel() {
      return channel;
    }

    synchronized void reportStall() {
      if (!stalled && !heard.get()) {
        stalled = true;
        paths.report(link, false);
      }
    }

    @Override
    public @Nullable ByteBuffer outgoing() {
      SharedTransport above = shared;
      if (above != null) {
        above.client.refill();
      }
      return super.outgoing();
    }

    @Override
    public boolean caughtUp() {
      synchronized (this) {
        heard.set(true);
        if (stalled) {
          stalled = false;
          paths.report(link, true);
        }
      }
      SharedTransport above = shared;
      if (above != null && stream.inbox.ended()) {
        above.reportEnd();
      }
      return channel.isStatusDue() || (above != null && above.client.awaitsRoom());
    }

    @Override
    public void ended(@Nullable IOException failure) {
      if (failure == null) {
        end("the other end has closed it", Wire::close);
      } else if (failure instanceof ProtocolException) {
        end(Text.reason(failure), Wire::close);
      } else {
        wire.close();
        paths.report(link, false);
      }
    }
  }
}
