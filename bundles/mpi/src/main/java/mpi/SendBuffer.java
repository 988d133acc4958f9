package mpi;

import static java.util.Objects.requireNonNullElse;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.progress.ProgressEngine;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Accounts for the space of buffered sends. Their copies are on the heap, and the attached buffer
 * only sets the limit. An eager send is not counted, since its receiver has given credit for it.
 * Guarded by the engine's lock.
 */
final class SendBuffer {
  /** The room while no buffer is attached. Open MPI needs none for a short message either. */
  private static final int UNATTACHED_BYTES = 4096;

  private final ProgressEngine progress;
  private final ArrayDeque<Transfer> sends = new ArrayDeque<>();
  private final Map<Transfer, Long> charges = new HashMap<>();
  private byte @Nullable [] array;
  private long capacity = -1;
  private long used;

  SendBuffer(ProgressEngine progress) {
    this.progress = progress;
  }

  void attach(byte @Nullable [] buffer, int bytes) {
    progress.runLocked(
        () -> {
          // MPJ Express's form, which gives no array, takes the place of an earlier one.
          if (capacity >= 0 && (buffer != null || array != null)) {
            throw new Fault(ErrorClass.BUFFER, "a buffer is attached already");
          }
          array = buffer;
          capacity = bytes;
        });
  }

  byte @Nullable [] detach() {
    progress.lock();
    try {
      drain();
      byte[] attached = array;
      array = null;
      capacity = -1;
      return attached;
    } finally {
      progress.unlock();
    }
  }

  void send(Channel channel, int dest, int tag, MemorySegment copy) {
    long bytes = copy.byteSize();
    progress.lock();
    try {
      retireOldest();
      if (!progress.test(() -> fits(bytes))) {
        throw new Fault(
            ErrorClass.BUFFER,
            capacity < 0
                ? "a buffered send of " + bytes + " bytes needs MPI.attachBuffer first"
                : "a buffered send of %s bytes does not fit: %s of the %s attached are in use"
                    .formatted(bytes, used, capacity));
      }
      Transfer send = channel.send(dest, tag, copy, 0, bytes);
      sends.add(send);
      if (!send.isEager()) {
        charges.put(send, bytes);
        used += bytes;
      }
    } finally {
      progress.unlock();
    }
  }

  private boolean fits(long bytes) {
    long room = capacity < 0 ? UNATTACHED_BYTES : capacity;
    if (used + bytes > room) {
      sends.removeIf(this::retire);
    }
    return used + bytes <= room;
  }

  /** Waits until every buffered message has left. */
  void drain() {
    progress.await(this::retireOldest);
  }

  private boolean retireOldest() {
    while (!sends.isEmpty() && retire(sends.element())) {
      sends.remove();
    }
    return sends.isEmpty();
  }

  private boolean retire(Transfer send) {
    if (send.isDone()) {
      used -= requireNonNullElse(charges.remove(send), 0L);
    }
    return send.isDone();
  }
}
