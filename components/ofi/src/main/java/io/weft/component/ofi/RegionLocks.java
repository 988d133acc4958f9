package io.weft.component.ofi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.weft.internal.ffi.Libc;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Frees the spin locks that a killed peer holds in the shm provider's two regions. A call would
 * otherwise spin on one for ever. It may be any thread's call, so this takes a thread of its own.
 * Once the peer is dead only one thread at a time uses the regions, and the locks guard nothing.
 */
final class RegionLocks implements AutoCloseable {
  // The start of a region in libfabric 1.17, which no public header describes.
  private static final byte KNOWN_VERSION = 4;
  private static final int VERSION = 0;
  private static final int PID = 4;
  private static final int LOCK = 24;
  private static final int HEADER_BYTES = 32;

  private static final long LOOK_MILLIS = 500;
  private static final Function UNLOCK = Libc.function("pthread_spin_unlock");

  private final CountDownLatch closed = new CountDownLatch(1);

  /** Starts to watch the peer, unless the regions have another layout. */
  @SuppressWarnings("MustBeClosedChecker") // The thread takes the arena over.
  void watch(ProcessHandle peer, Path ownFile, Path peersFile) throws IOException {
    Arena arena = Arena.ofShared();
    boolean watching = false;
    try {
      MemorySegment own = header(ownFile, arena);
      MemorySegment peers = header(peersFile, arena);
      if (isKnown(own, ProcessHandle.current()) && isKnown(peers, peer)) {
        Thread.ofPlatform()
            .daemon()
            .name("weft-ofi-locks")
            .start(() -> freeWhileDead(peer, List.of(own, peers), arena));
        watching = true;
      }
    } finally {
      if (!watching) {
        arena.close();
      }
    }
  }

  private static MemorySegment header(Path file, Arena arena) throws IOException {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      if (channel.size() < HEADER_BYTES) {
        throw new IOException(file + " is no region of libfabric");
      }
      return channel.map(FileChannel.MapMode.READ_WRITE, 0, HEADER_BYTES, arena);
    }
  }

  private static boolean isKnown(MemorySegment header, ProcessHandle owner) {
    return header.get(JAVA_BYTE, VERSION) == KNOWN_VERSION
        && header.get(JAVA_INT, PID) == owner.pid();
  }

  private void freeWhileDead(ProcessHandle peer, List<MemorySegment> headers, Arena arena) {
    try (arena) {
      while (!closed.await(LOOK_MILLIS, TimeUnit.MILLISECONDS)) {
        if (!peer.isAlive()) {
          headers.forEach(header -> UNLOCK.call(header.address() + LOCK));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    closed.countDown();
  }
}
