package io.weft.component.resume;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.support.flow.Frames;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/**
 * Two ledgers and the paths between them, under one seeded schedule. Each end takes up new paths in
 * order but at its own time, and may miss some. So the ends are often on different paths, and bytes
 * of an old path arrive after those of a new one.
 */
final class Simulation {
  private static final byte[] STREAM = new byte[3 << 20];

  static {
    new Random(1).nextBytes(STREAM);
  }

  /** How often each trouble did something, so that a test can tell that it had any. */
  static final class FaultCounts {
    long cutsThatLostBytes;
    long stalls;
    long crossings;
    long lateArrivals;
  }

  /** One direction of one path. */
  private static final class Pipe {
    final ArrayDeque<ByteBuffer> inFlight = new ArrayDeque<>();
    final ByteBuffer arrived = ByteBuffer.allocate(Frames.HEADER_BYTES);
    final Frames frames = new Frames();
    boolean cut;
    boolean stalled;
  }

  private record Attachment(ResumableStream.PathChannel channel, Pipe out, Pipe in) {}

  private final class End {
    final ResumableStream stream = new ResumableStream(bufferBytes);
    final List<Attachment> attachments = new ArrayList<>();
    final ByteBuffer unwritten;
    final int side;
    int pathsSeen;
    boolean ended;
    int read;
    boolean sawEnd;

    End(int side) {
      this.side = side;
      // Most are short, so that many schedules are quick; some outgrow the window and the buffer.
      int length =
          random.nextInt(random.nextInt(8) == 0 ? STREAM.length - side : 1 << random.nextInt(19));
      this.unwritten = ByteBuffer.wrap(STREAM, side, length).slice();
    }
  }

  private final Random random;
  private final FaultCounts faults;
  private final long bufferBytes;
  private final List<List<Pipe>> paths = new ArrayList<>();
  private final List<End> ends;

  Simulation(long seed, FaultCounts faults) {
    this.random = new Random(seed);
    this.faults = faults;
    this.bufferBytes = (1L + random.nextInt(2)) << 20;
    this.ends = List.of(new End(0), new End(1));
  }

  /** Makes trouble for a while, and then gives one good path, on which all must come right. */
  void run() throws IOException {
    openPath();
    for (int steps = random.nextInt(400); steps > 0; steps--) {
      End end = ends.get(random.nextInt(2));
      if (random.nextInt(5) == 0) {
        disturb(end);
      } else {
        work(end);
      }
    }
    openPath();
    ends.forEach(this::takeNewestPath);
    // No heartbeat helps here, but for the one that confirms the end.
    for (int steps = 0; !ends.stream().allMatch(end -> end.sawEnd); steps++) {
      assertTrue(steps < 100_000, "the stream is stuck on a good path");
      work(ends.get(random.nextInt(2)));
    }
    for (int steps = 0;
        !(ends.getFirst().stream.confirmed() && ends.getLast().stream.confirmed());
        steps++) {
      assertTrue(steps < 10_000, "the end is never confirmed");
      work(ends.get(random.nextInt(2)));
    }
  }

  private void disturb(End end) {
    List<Pipe> path = paths.get(Math.max(0, paths.size() - 1 - random.nextInt(2)));
    Pipe pipe = path.get(end.side);
    switch (random.nextInt(6)) {
      case 0 -> openPath();
      case 1, 2 -> takeNewestPath(end);
      case 3 -> {
        faults.cutsThatLostBytes += pipe.inFlight.isEmpty() ? 0 : 1;
        pipe.cut = true;
        pipe.inFlight.clear();
      }
      case 4 -> {
        faults.stalls += pipe.stalled ? 0 : 1;
        pipe.stalled = !pipe.stalled;
      }
      default -> end.stream.requestKeepAlive(random.nextBoolean());
    }
  }

  private void openPath() {
    paths.add(List.of(new Pipe(), new Pipe()));
  }

  private void takeNewestPath(End end) {
    if (end.pathsSeen < paths.size()) {
      faults.crossings +=
          other(end).pathsSeen > end.pathsSeen && other(end).pathsSeen < paths.size() ? 1 : 0;
      end.pathsSeen = paths.size();
      end.attachments.add(
          new Attachment(
              end.stream.newChannel(),
              paths.getLast().get(end.side),
              paths.getLast().get(1 - end.side)));
    }
  }

  private void work(End end) throws IOException {
    switch (random.nextInt(4)) {
      case 0 -> write(end);
      case 1 -> read(end);
      case 2 -> attachment(end).ifPresent(this::send);
      default -> {
        Attachment attachment = attachment(end).orElse(null);
        if (attachment != null
            && deliver(attachment)
            && !attachment.equals(end.attachments.getLast())) {
          faults.lateArrivals++;
        }
      }
    }
    if (end.ended && end.stream.confirmed()) {
      assertTrue(other(end).stream.inbox.ended(), "an end was confirmed before it arrived");
    }
    assertTrue(end.stream.inbox.received() - end.read <= bufferBytes, "too much is kept unread");
    assertTrue(
        end.unwritten.position() - other(end).stream.inbox.received() <= bufferBytes,
        "too much is kept for replay");
  }

  /** The threads of a path that was left run on for a moment. */
  private Optional<Attachment> attachment(End end) {
    int index = end.attachments.size() - 1 - (random.nextInt(6) == 0 ? random.nextInt(3) : 0);
    return index < 0 ? Optional.empty() : Optional.of(end.attachments.get(index));
  }

  private void write(End end) throws IOException {
    ByteBuffer rest = end.unwritten;
    if (rest.hasRemaining()) {
      int count = end.stream.write(rest.slice(rest.position(), Math.min(size(), rest.remaining())));
      rest.position(rest.position() + count);
    } else {
      end.stream.end();
      end.ended = true;
    }
  }

  private void read(End end) throws IOException {
    ByteBuffer dst = ByteBuffer.allocate(size());
    int count = end.stream.inbox.read(dst);
    End writer = other(end);
    if (count < 0) {
      assertTrue(writer.ended && end.read == writer.unwritten.limit(), "a clean end came early");
      end.sawEnd = true;
    } else {
      assertEquals(
          -1, writer.unwritten.slice(end.read, count).mismatch(dst.flip()), "a wrong byte");
      end.read += count;
    }
  }

  private void send(Attachment attachment) {
    ByteBuffer frames = ByteBuffer.allocate(3 * Frames.HEADER_BYTES + size());
    attachment.channel.fill(frames);
    if (frames.flip().hasRemaining() && !attachment.out.cut) {
      attachment.out.inFlight.add(frames);
    }
  }

  private boolean deliver(Attachment attachment) throws IOException {
    Pipe pipe = attachment.in;
    ByteBuffer next = pipe.stalled ? null : pipe.inFlight.peek();
    if (next == null) {
      return false;
    }
    int count = random.nextBoolean() ? next.remaining() : Math.min(size(), next.remaining());
    ByteBuffer in =
        ByteBuffer.allocate(Frames.HEADER_BYTES + count)
            .put(pipe.arrived.flip())
            .put(next.slice(next.position(), count));
    if (!next.position(next.position() + count).hasRemaining()) {
      pipe.inFlight.remove();
    }
    pipe.frames.split(in.flip(), attachment.channel);
    pipe.arrived.clear().put(in);
    return true;
  }

  private int size() {
    return 1 + random.nextInt(random.nextBoolean() ? 100_000 : 1 << random.nextInt(14));
  }

  private End other(End end) {
    return ends.get(1 - end.side);
  }
}
