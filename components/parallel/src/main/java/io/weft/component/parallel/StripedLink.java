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

/** Runs {@link Stripes} on links. It lasts for as long as one of them does. */
final class StripedLink implements Link {
  private static final Duration TICK = Duration.ofMillis(10);
  private static final int SMALL_OUT_BYTES = 2 * 1024;
  private static final int BULK_OUT_BYTES = 2 * (Frames.MAX_DATA_BYTES + Stripes.OVERHEAD_BYTES);

  private final Stripes stripes;

  // Changed under this.
  private final List<Strand> strands = new CopyOnWriteArrayList<>();
  private boolean over;

  private volatile boolean ended;

  StripedLink(Stripes stripes) {
    this.stripes = stripes;
  }

  /** Takes over links, by the numbers of their lanes. */
  void add(Map<Integer, Link> links) {
    List<Strand> fresh = new ArrayList<>();
    synchronized (this) {
      if (!over) {
        links.forEach((number, link) -> fresh.add(new Strand(number, link)));
        strands.addAll(fresh);
      }
    }
    if (fresh.isEmpty()) {
      links.values().forEach(Link::close);
    }
    fresh.forEach(strand -> strand.wire.start());
  }

  /** Returns a bit for each lane that is open. */
  long lanes() {
    return strands.stream().mapToLong(strand -> strand.bit).sum();
  }

  /** Cuts those lanes. At both ends the others take over what they had not delivered. */
  void drop(long lanes) {
    strands.stream().filter(strand -> (strand.bit & lanes) != 0).forEach(s -> s.wire.close());
  }

  void keepTime() throws InterruptedException {
    while (true) {
      stripes.awaitUnconfirmed(0);
      Thread.sleep(TICK);
      stripes.tick();
      send();
    }
  }

  private void send() {
    long due = stripes.takeDue();
    if (due != 0) {
      for (Strand strand : strands) {
        if ((strand.bit & due) != 0) {
          strand.wire.send();
        }
      }
    }
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    int count = stripes.inbox.read(dst);
    if (count > 0 && stripes.inbox.grant() > 0) {
      send();
    }
    return count;
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    int count = stripes.write(src);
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
    stripes.end();
    send();
  }

  @Override
  public boolean linger() throws IOException {
    return confirmed();
  }

  @Override
  public boolean confirmed() throws IOException {
    return stripes.confirmed();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) {
    if (direction == Direction.READ) {
      return stripes.inbox.ready(watch);
    }
    stripes.writer.arm(watch);
    return stripes.writable();
  }

  /** A lane that is dropped is cut. So the clean end of one says that the stream is closed. */
  @Override
  public void close() {
    if (ended) {
      strands.forEach(strand -> strand.wire.finish());
    }
    end("it is closed");
    stripes.inbox.shut();
  }

  private void end(String reason) {
    synchronized (this) {
      over = true;
    }
    stripes.fail(reason);
    stripes.inbox.fail(reason);
    strands.forEach(strand -> strand.wire.close());
  }

  /** The stream's use of one link. */
  private final class Strand implements Wire.End {
    private final long bit;
    private final Stripes.Lane lane;
    private final Wire wire;
    private ByteBuffer out = ByteBuffer.allocate(SMALL_OUT_BYTES);

    Strand(int number, Link link) {
      this.bit = 1L << number;
      this.lane = stripes.newLane(number);
      this.wire = new Wire("parallel", link, this);
    }

    @Override
    public @Nullable ByteBuffer outgoing() {
      if (out.capacity() < BULK_OUT_BYTES
          && lane.unsent() > SMALL_OUT_BYTES - Stripes.OVERHEAD_BYTES) {
        out = ByteBuffer.allocate(BULK_OUT_BYTES);
      }
      lane.fill(out.clear());
      return out.flip().hasRemaining() ? out : null;
    }

    @Override
    public void frame(int type, long first, long second) throws IOException {
      lane.frame(type, first, second);
      if (type == Stripes.RECEIPT) {
        wire.drained();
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
        stripes.fail(reason);
      }
      wire.close();
      lane.retire();
      boolean last;
      synchronized (StripedLink.this) {
        strands.remove(this);
        last = strands.isEmpty();
      }
      if (last || failure instanceof ProtocolException) {
        end(reason);
      } else {
        send();
      }
    }
  }
}
