package io.weft.component.parallel;

import io.weft.internal.text.Text;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import io.weft.support.flow.Frames;
import io.weft.support.flow.Wire;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Runs {@link StripedStream} on links. It lasts for as long as one of them does. */
final class StripedLink implements Link {
  private static final Duration TICK = Duration.ofMillis(10);
  private static final int SMALL_OUT_BYTES = 2 * 1024;
  private static final int BULK_OUT_BYTES =
      2 * (Frames.MAX_DATA_BYTES + StripedStream.OVERHEAD_BYTES);

  private final StripedStream stream;

  // Changed under this.
  private final List<LaneEnd> lanes = new CopyOnWriteArrayList<>();
  private boolean closed;

  private volatile boolean ended;

  StripedLink(StripedStream stream) {
    this.stream = stream;
  }

  /** Takes over links, by the numbers of their lanes. */
  void add(Map<Integer, Link> links) {
    List<LaneEnd> fresh = new ArrayList<>();
    synchronized (this) {
      if (!closed) {
        links.forEach((number, link) -> fresh.add(new LaneEnd(number, link)));
        lanes.addAll(fresh);
      }
    }
    if (fresh.isEmpty()) {
      links.values().forEach(Link::close);
    }
    fresh.forEach(lane -> lane.wire.start());
  }

  /** Returns a bit for each lane that is open. */
  long lanes() {
    return lanes.stream().mapToLong(lane -> lane.bit).sum();
  }

  /** Cuts those lanes. At both ends the others take over what they had not delivered. */
  void drop(long bits) {
    lanes.stream().filter(lane -> (lane.bit & bits) != 0).forEach(lane -> lane.wire.close());
  }

  void runTimer() throws InterruptedException {
    while (true) {
      stream.awaitUnconfirmed(0);
      Thread.sleep(TICK);
      stream.tick();
      send();
    }
  }

  private void send() {
    long due = stream.takeDue();
    if (due != 0) {
      for (LaneEnd lane : lanes) {
        if ((lane.bit & due) != 0) {
          lane.wire.send();
        }
      }
    }
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    int count = stream.inbox.read(dst);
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

  /** The lanes' own threads send what is left. */
  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {
    ended = true;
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

  /** A lane that is dropped is cut. So the clean end of one says that the stream is closed. */
  @Override
  public void close() {
    if (ended) {
      lanes.forEach(lane -> lane.wire.finish());
    }
    end("it is closed");
    stream.inbox.shut();
  }

  private void end(String reason) {
    synchronized (this) {
      closed = true;
    }
    stream.fail(reason);
    stream.inbox.fail(reason);
    lanes.forEach(lane -> lane.wire.close());
  }

  /** The stream's use of one link. */
  private final class LaneEnd implements Wire.End {
    private final long bit;
    private final StripedStream.Lane lane;
    private final Wire wire;
    private ByteBuffer out = ByteBuffer.allocate(SMALL_OUT_BYTES);

    LaneEnd(int number, Link link) {
      this.bit = 1L << number;
      this.lane = stream.newLane(number);
      this.wire = new Wire("parallel", link, this);
    }

    @Override
    public @Nullable ByteBuffer outgoing() {
      if (out.capacity() < BULK_OUT_BYTES
          && lane.unsent() > SMALL_OUT_BYTES - StripedStream.OVERHEAD_BYTES) {
        out = ByteBuffer.allocate(BULK_OUT_BYTES);
      }
      lane.fill(out.clear());
      return out.flip().hasRemaining() ? out : null;
    }

    @Override
    public void frame(int type, long first, long second) throws IOException {
      lane.frame(type, first, second);
      if (type == StripedStream.RECEIPT) {
        wire.retryWrite();
      }
    }

    @Override
    public void data(long offset, int before, ByteBuffer piece) throws IOException {
      lane.data(offset, before, piece);
    }

    @Override
    public void dataEnded(int length) {
      lane.dataEnded(length);
    }

    /** What came on this lane may have to be answered on any. */
    @Override
    public boolean caughtUp() {
      send();
      return false;
    }

    @Override
    public void ended(@Nullable IOException failure) {
      String reason = failure == null ? "the other end has closed it" : Text.reason(failure);
      if (failure == null) {
        stream.fail(reason);
      }
      wire.close();
      lane.remove();
      boolean last;
      synchronized (StripedLink.this) {
        lanes.remove(this);
        last = lanes.isEmpty();
      }
      if (last || failure instanceof ProtocolException) {
        end(reason);
      } else {
        send();
      }
    }
  }
}
