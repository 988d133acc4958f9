package io.weft.component.shm;

import io.weft.internal.poll.Spinner;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The {@link Link} of one connection, on the two rings of a {@link Segment}. Closing it returns the
 * segment to its pool.
 */
final class ShmLink implements Link {
  /** A caller that polls and never sleeps learns of a death within this many empty calls. */
  private static final int MISSES_PER_DRAIN = 4096;

  /**
   * The first read after a write polls for about a quarter of a microsecond. That loop sees a
   * prompt answer sooner than the caller's, which passes through every layer.
   */
  private static final int POLLS_FOR_ANSWER = 12;

  private final Segment segment;
  private final SegmentPool pool;
  private final RingReader reader;
  private final RingWriter writer;
  private final Doorbell readersBell;
  private final Doorbell writersBell;
  private int readMisses;
  private int writeMisses;

  /** Set by the writer and cleared by the reader. A lost update only changes the polling. */
  private boolean answerExpected;

  ShmLink(Segment segment, SegmentPool pool, int windowBytes) {
    this.segment = segment;
    this.pool = pool;
    this.reader = segment.newReader();
    this.writer = segment.newWriter(windowBytes);
    this.readersBell = segment.doorbell(1 - segment.side);
    this.writersBell = segment.doorbell(segment.side);
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    boolean polling = readMisses > 1;
    if (answerExpected) {
      answerExpected = false;
      polling = Spinner.maySpinLong() && reader.spinForRecord(POLLS_FOR_ANSWER);
    }
    int count = reader.read(dst, polling);
    if (count != 0) {
      readMisses = 0;
      return count;
    }
    if (++readMisses % MISSES_PER_DRAIN == 0) {
      readersBell.drain();
    }
    // The second look finds what the peer wrote just before it left.
    if (peerLeft(readersBell) && !reader.hasRecord()) {
      throw peerGoneError("the peer aborted the connection");
    }
    return 0;
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    if (peerLeft(writersBell)) {
      throw peerGoneError("the peer has closed the connection");
    }
    int count = writer.write(src);
    answerExpected = true;
    writeMisses = count > 0 ? 0 : writeMisses + 1;
    if (count == 0 && writeMisses % MISSES_PER_DRAIN == 0) {
      writersBell.drain();
    }
    return count;
  }

  private boolean peerLeft(Doorbell doorbell) {
    return segment.peerState() != Segment.OPEN || doorbell.peerGone();
  }

  private IOException peerGoneError(String ifOnPurpose) {
    return new IOException(
        segment.peerState() == Segment.OPEN ? "the peer's process has died" : ifOnPurpose);
  }

  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {
    writer.end();
  }

  /** The ring is the peer's memory too, so a peer that is still there has what is in it. */
  @Override
  public boolean confirmed() throws IOException {
    if (writer.allRead()) {
      return true;
    }
    writersBell.drain();
    if (peerLeft(writersBell) && !writer.allRead()) {
      throw peerGoneError("the peer has closed the connection");
    }
    return true;
  }

  @Override
  public boolean confirmsReads() {
    return true;
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    if (ready(direction)) {
      return true;
    }
    if (!watch.sleeping()) {
      return false;
    }
    if (direction == Direction.READ) {
      readMisses = 0;
      readersBell.arm(watch);
    } else {
      writersBell.arm(watch);
    }
    return ready(direction);
  }

  private boolean ready(Direction direction) {
    return direction == Direction.READ
        ? reader.hasRecord() || peerLeft(readersBell)
        : writer.hasRoom() || peerLeft(writersBell);
  }

  @Override
  public void close() {
    boolean peerGone = readersBell.peerGone() || writersBell.peerGone();
    segment.freeChunksIfLast(peerGone);
    pool.release(segment, !peerGone);
  }
}
