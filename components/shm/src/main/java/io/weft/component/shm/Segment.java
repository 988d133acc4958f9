package io.weft.component.shm;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.invoke.VarHandle;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One process's mapping of a segment. Side 0 made it and side 1 joined it; ring N carries what side
 * N writes. Numbers are in the machine's byte order.
 *
 * <pre>
 * offset        bytes
 * 512 N           8   side N's state: OPEN, KEPT or DROPPED
 *       + 8       8   set while side N's reader sleeps
 *       + 16      8   set while side N's writer sleeps
 *       + 128     8   how far side N has read
 *       + 256    16   side N's token
 *       + 272     8   on side 0: how many of the two ends have closed their link
 *       + 384     8   how far side N has read, exactly; the other side looks only when it closes
 * 1024          3584  ring 0, then ring 1
 * </pre>
 *
 * The words that change often are two cache lines apart, since processors fetch lines in pairs.
 */
final class Segment implements Closeable {
  private static final int HEADER_BYTES = 1024;

  static final int FILE_BYTES = HEADER_BYTES + 2 * RecordLayout.RING_BYTES;

  /** This side has a link on the segment. */
  static final long OPEN = 0;

  /** This side has closed its link, and keeps the mapping for the next. */
  static final long KEPT = 1;

  /** This side has closed its link and the mapping. */
  static final long DROPPED = 2;

  private static final int SIDE_BYTES = 512;
  private static final int STATE = 0;
  private static final int READER_SLEEPS = 8;
  private static final int WRITER_SLEEPS = 16;
  private static final int READ_POSITION = 128;
  private static final int TOKEN = 256;
  private static final int TOKEN_BYTES = 16;
  private static final int CLOSED_ENDS = 272;

  final String name;
  final int side;
  final ChunkFilePair chunks;

  private final Arena arena;
  private final ByteBuffer header;
  private final List<ByteBuffer> rings;
  private final int mine;
  private final int theirs;
  private final List<Doorbell> doorbells = new ArrayList<>(2);

  /**
   * Maps a file that has all its pages, so that touching one cannot raise SIGBUS. The segment takes
   * a reference of its own to {@code chunks}.
   */
  @SuppressWarnings("MustBeClosedChecker") // The arena is closed with the segment.
  Segment(String name, int side, FileChannel file, ChunkFilePair chunks) throws IOException {
    this.name = name;
    this.side = side;
    this.mine = side * SIDE_BYTES;
    this.theirs = (1 - side) * SIDE_BYTES;
    this.arena = Arena.ofShared();
    ByteBuffer memory =
        file.map(FileChannel.MapMode.READ_WRITE, 0, FILE_BYTES, arena).asByteBuffer();
    int ringBytes = RecordLayout.RING_BYTES;
    this.header = memory.slice(0, HEADER_BYTES);
    this.rings =
        List.of(
            memory.slice(HEADER_BYTES, ringBytes),
            memory.slice(HEADER_BYTES + ringBytes, ringBytes));
    this.chunks = chunks.retain();
  }

  /** Takes over the socket of the next ring: first ring 0, then ring 1. */
  void addDoorbell(SocketChannel socket) throws IOException {
    boolean writing = doorbells.size() == side;
    int myFlag = mine + (writing ? WRITER_SLEEPS : READER_SLEEPS);
    int theirFlag = theirs + (writing ? READER_SLEEPS : WRITER_SLEEPS);
    doorbells.add(new Doorbell(socket, header, myFlag, theirFlag));
    socket.configureBlocking(false);
  }

  RingWriter newWriter(int windowBytes) {
    ChunkWindow window = new ChunkWindow(chunks.outgoing, linkNumber(), windowBytes);
    return new RingWriter(rings.get(side), header, theirs + READ_POSITION, doorbell(side), window);
  }

  RingReader newReader() {
    return new RingReader(
        rings.get(1 - side), header, mine + READ_POSITION, doorbell(1 - side), chunks.incoming);
  }

  /** The tokens are new for each link. */
  private long linkNumber() {
    return ChunkFile.linkNumber(header.getLong(TOKEN));
  }

  /**
   * Frees the chunks that the link left unread, if this end is the second to close. Until then the
   * other end may be reading or filling them.
   */
  void freeChunksIfLast(boolean peerGone) {
    long link = linkNumber();
    if ((long) RecordLayout.WORD.getAndAdd(header, CLOSED_ENDS, 1L) > 0
        || peerGone
        || peerState() == DROPPED) {
      chunks.freeAll(link);
    }
  }

  Doorbell doorbell(int ring) {
    return doorbells.get(ring);
  }

  /** Empties the rings for a new link. Only side 0 calls it, and only while neither has a link. */
  void reset() {
    for (int base = 0; base <= SIDE_BYTES; base += SIDE_BYTES) {
      header.putLong(base + STATE, OPEN).putLong(base + READ_POSITION, 0);
      header.putLong(base + READ_POSITION + RecordLayout.EXACT_POSITION_OFFSET, 0);
      header.putLong(base + READER_SLEEPS, 0).putLong(base + WRITER_SLEEPS, 0);
    }
    header.putLong(CLOSED_ENDS, 0);
    rings.forEach(ring -> ring.putLong(0, RecordLayout.NOTHING));
  }

  /** Writes this side's half of {@code tokens}. */
  void writeToken(byte[] tokens) {
    header.put(mine + TOKEN, tokens, side * TOKEN_BYTES, TOKEN_BYTES);
    VarHandle.fullFence();
  }

  void checkPeersToken(byte[] tokens) throws ProtocolException {
    byte[] found = new byte[TOKEN_BYTES];
    header.get(theirs + TOKEN, found);
    int from = (1 - side) * TOKEN_BYTES;
    if (!MessageDigest.isEqual(found, Arrays.copyOfRange(tokens, from, from + TOKEN_BYTES))) {
      throw new ProtocolException("the peer's token is not in the segment, so it is not shared");
    }
  }

  long peerState() {
    return (long) RecordLayout.WORD.getAcquire(header, theirs + STATE);
  }

  /** Tells the peer that this side's link is closed, and wakes it. */
  void leave(long state) {
    RecordLayout.WORD.setVolatile(header, mine + STATE, state);
    doorbells.forEach(Doorbell::ring);
  }

  @Override
  public void close() {
    RecordLayout.WORD.setVolatile(header, mine + STATE, DROPPED);
    doorbells.forEach(Doorbell::close);
    arena.close();
    chunks.close();
  }
}
