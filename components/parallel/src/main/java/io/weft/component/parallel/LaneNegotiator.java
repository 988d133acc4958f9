package io.weft.component.parallel;

import io.weft.spi.Deadline;
import io.weft.spi.Setup;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;

/**
 * Agrees with the other end on more lanes for an open stream, and opens them. The initiator
 * requests even numbers and the acceptor odd ones. Each number is used once, which bounds what a
 * peer can request.
 */
final class LaneNegotiator implements LaneTuner.Lanes {
  private static final Duration OPEN_TIMEOUT = Duration.ofSeconds(10);

  // The message that asks for lanes: every second number from the first, and below the end.
  private static final int OPEN = 1;
  private static final int FIRST = 1;
  private static final int END = 2;

  private final Setup setup;
  private final StripedLink link;

  /** The next lane number that this end requests. Only the tuner's thread uses it. */
  private int next;

  LaneNegotiator(Setup setup, StripedLink link) {
    this.setup = setup;
    this.link = link;
    this.next = firstNumber(setup.initiator());
  }

  private static int firstNumber(boolean initiator) {
    return initiator ? 2 : 1;
  }

  @Override
  public long open() {
    return link.lanes();
  }

  @Override
  public long add(int count) throws InterruptedException {
    int first = next;
    int end = Math.min(first + 2 * count, StripedStream.LANE_NUMBERS);
    if (first >= end) {
      return 0;
    }
    next += 2 * count;
    try {
      setup.send(new FieldWriter(OPEN).number(FIRST, first).number(END, end).toBytes());
    } catch (IOException noControlChannel) {
      return 0;
    }
    long asked = 0;
    for (int lane = first; lane < end; lane += 2) {
      asked |= 1L << lane;
    }
    start(first, end).acquire(Long.bitCount(asked));
    return asked & open();
  }

  @Override
  public void drop(long lanes) {
    link.drop(lanes);
  }

  /** Opens the lanes that the other end asks for, until the stream is closed. */
  void serveRequests() throws IOException {
    for (long unused = firstNumber(!setup.initiator()); ; ) {
      Fields message = Fields.parse(setup.receive(Deadline.NONE));
      if (message.type() == OPEN) {
        long first = message.number(FIRST);
        long end = message.number(END);
        if (first < unused
            || (first - unused) % 2 != 0
            || end <= first
            || end > StripedStream.LANE_NUMBERS) {
          throw new ProtocolException("the other end asked for lanes that are not its own");
        }
        start((int) first, (int) end);
        unused = end + (end - first) % 2;
      }
    }
  }

  /** Starts opening lanes. The semaphore gets a permit for each that has opened or failed. */
  private Semaphore start(int first, int end) {
    Semaphore done = new Semaphore(0);
    for (int i = first; i < end; i += 2) {
      int lane = i;
      setup.run(
          "open",
          () -> {
            try {
              link.add(Map.of(lane, setup.below(lane, 0, Deadline.after(OPEN_TIMEOUT))));
            } finally {
              done.release();
            }
          });
    }
    return done;
  }
}
