package io.weft.component.resume;

import io.weft.internal.text.Text;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Paths;
import io.weft.spi.Watch;
import io.weft.support.flow.Wire;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a {@link ResumableStream} on the paths that the runtime finds, and keeps its time. */
final class ResumingLink implements Link {
  /** Time is counted in ticks, which stand still while this process is paused. */
  private static final Duration TICK = Duration.ofMillis(500);

  private static final int TICKS_PER_KEEP_ALIVE = 2;

  /** Two beats are missed, and a third is due. */
  private static final int TICKS_UNTIL_STALLED = 6;

  /** After a false alarm the path is slow, and searching would only take from it. */
  private static final int MAX_TICKS_UNTIL_STALLED = 30;

  private static final int TICKS_PER_DECAY = 10;

  private static final int SMALL_OUT_BYTES = 2 * 1024;
  private static final int BULK_OUT_BYTES = 129 * 1024;

  private final Paths paths;
  private final ResumableStream stream;
  private final Duration patience;
  private final AtomicLong silentTicks = new AtomicLong();

  private final AtomicInteger ticksUntilStalled = new AtomicInteger(TICKS_UNTIL_STALLED);

  // Changed under this.
  private volatile @Nullable PathEnd current;
  private volatile boolean closed;

  ResumingLink(Paths paths, ResumableStream stream, Duration patience) {
    this.paths = paths;
    this.stream = stream;
    this.patience = patience;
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

  void runTimer() throws InterruptedException {
    for (long tick = 1; !closed; tick++) {
      Thread.sleep(TICK);
      if (tick % TICKS_PER_KEEP_ALIVE == 0) {
        stream.requestKeepAlive();
        send();
      }
      if (tick % TICKS_PER_DECAY == 0) {
        ticksUntilStalled.updateAndGet(ticks -> Math.max(TICKS_UNTIL_STALLED, ticks - 1));
      }
      PathEnd path = current;
      if (silentTicks.incrementAndGet() > patience.dividedBy(TICK)) {
        end(
            "the other end has been out of reach for %d s, which is the patience of resume%s"
                .formatted(
                    patience.toSeconds(), paths.obstacle().map(why -> ": " + why).orElse("")),
            Wire::close);
      } else if (path != null) {
        path.checkSilence();
      }
    }
  }

  private void end(String reason, Consumer<Wire> closing) {
    PathEnd last;
    synchronized (this) {
      closed = true;
      last = current;
      current = null;
    }
    stream.fail(reason);
    if (last != null) {
      closing.accept(last.wire);
    }
    paths.close();
  }

  private void send() {
    PathEnd path = current;
    if (path != null) {
      path.wire.send();
    }
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    int count = stream.inbox.read(dst);
    PathEnd path = current;
    if (count == 0 && path != null && path.wire.receive()) {
      count = stream.inbox.read(dst);
    }
    if (count > 0 && stream.inbox.grant() > 0) {
      send();
    }
    return count;
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    int count = stream.write(src);
    if (count > 0) {
      send();
    }
    return count;
  }

  /** The path's own threads send what is left. */
  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {
    stream.end();
    send();
  }

  @Override
  public boolean linger() throws IOException {
    return confirmed();
  }

  @Override
  public boolean confirmed() throws IOException {
    return stream.confirmed();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) {
    if (direction == Direction.READ) {
      return stream.inbox.ready(watch);
    }
    stream.writer.arm(watch);
    return stream.writable();
  }

  /** A path that is left for another is cut. So its clean end says that the stream is closed. */
  @Override
  public void close() {
    end("it is closed", Wire::finish);
    stream.inbox.shut();
  }

  /** The stream's use of one link. */
  private final class PathEnd implements Wire.End {
    private final Link link;
    private final ResumableStream.PathChannel channel = stream.newChannel();
    private final Wire wire;
    private ByteBuffer out = ByteBuffer.allocate(SMALL_OUT_BYTES);

    // Guarded by this.
    private int pathSilentTicks;
    private boolean stalled;

    PathEnd(Link link) {
      this.link = link;
      this.wire = new Wire("resume", link, this);
    }

    synchronized void checkSilence() {
      if (++pathSilentTicks >= ticksUntilStalled.get() && !stalled) {
        stalled = true;
        paths.report(link, false);
      }
    }

    @Override
    public @Nullable ByteBuffer outgoing() {
      if (out.capacity() < BULK_OUT_BYTES && channel.unsent() > SMALL_OUT_BYTES / 2) {
        out = ByteBuffer.allocate(BULK_OUT_BYTES);
      }
      channel.fill(out.clear());
      return out.flip().hasRemaining() ? out : null;
    }

    @Override
    public void frame(int type, long first, long second) throws IOException {
      channel.frame(type, first, second);
    }

    @Override
    public void data(long offset, int before, ByteBuffer piece) throws IOException {
      channel.data(offset, before, piece);
    }

    @Override
    public boolean caughtUp() {
      silentTicks.set(0);
      synchronized (this) {
        if (stalled) {
          stalled = false;
          ticksUntilStalled.updateAndGet(ticks -> Math.min(MAX_TICKS_UNTIL_STALLED, 2 * ticks));
          paths.report(link, true);
        }
        pathSilentTicks = 0;
      }
      return channel.isStatusDue();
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
