package io.weft.component.parallel;

import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.stream.ReliableLink;
import io.weft.internal.text.Text;
import io.weft.spi.Link;
import io.weft.support.flow.Wire;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Runs a {@link StripedStream} on one link for each lane. It fails when the last lane does. */
final class StripedLink extends ReliableLink<StripedStream> {
  private static final Duration TICK = Duration.ofMillis(10);
  private static final int BYTES_PER_WRITE = 128 * 1024;

  // Changed under this.
  private final List<LaneEnd> lanes = new CopyOnWriteArrayList<>();
  private boolean closed;

  StripedLink(StripedStream stream) {
    super(stream);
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

  /** Aborts those lanes. Both ends retransmit their undelivered pieces on the others. */
  void drop(long bits) {
    lanes.stream().filter(lane -> (lane.bit & bits) != 0).forEach(lane -> lane.wire.close());
  }

  void runTimer() {
    Threads.runUntilInterrupted(
        () -> {
          while (true) {
            stream.awaitUnconfirmed(0);
            PeriodicTask.sleep(TICK);
            stream.tick();
            send();
          }
        });
  }

  @Override
  protected void send() {
    long due = stream.takeDue();
    if (due != 0) {
      for (LaneEnd lane : lanes) {
        if ((lane.bit & due) != 0) {
          lane.wire.send();
        }
      }
    }
  }

  /** A dropped lane is aborted, so an orderly close of a lane means that the stream is closed. */
  @Override
  public void close() {
    if (stream.ended()) {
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
    lanes.forEach(lane -> lane.wire.close());
  }

  /** Connects the stream to the link of one lane. */
  private final class LaneEnd extends ChannelEnd<StripedStream.Lane> {
    private final long bit;
    private final Wire wire;

    LaneEnd(int number, Link link) {
      super(stream.newLane(number), BYTES_PER_WRITE);
      this.bit = 1L << number;
      this.wire = new Wire("parallel", link, this);
    }

    @Override
    public void frame(int type, long first, long second) throws IOException {
      super.frame(type, first, second);
      if (type == StripedStream.RECEIPT) {
        wire.retryWrite();
      }
    }

    /** Frames that arrived on this lane may make frames due on any lane. */
    @Override
    public boolean caughtUp() {
      send();
      return false;
    }

    @Override
    public void ended(@Nullable IOException failure) {
      String reason = failure == null ? "the other end has closed it" : Text.reason(failure);
      if (failure == null) {
        stream.failOutput(reason); // The other lanes may still deliver data.
      }
      wire.close();
      channel.remove();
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
