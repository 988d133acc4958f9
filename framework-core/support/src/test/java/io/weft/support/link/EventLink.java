package io.weft.support.link;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.weft.spi.Direction;
import io.weft.spi.FilterLink;
import io.weft.spi.Watch;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Semaphore;

/** A link that waits on a native descriptor, as a fabric does: an eventfd, read as 8 bytes. */
final class EventLink extends FilterLink {
  private static final int EFD_NONBLOCK = 0x800;

  final Semaphore armed = new Semaphore(0);
  private final int fd =
      (int) call("eventfd", JAVA_INT, List.of(JAVA_INT, JAVA_INT), 0, EFD_NONBLOCK);

  EventLink() {
    super(null);
  }

  void signal() {
    transfer("write", Arena.ofAuto().allocateFrom(JAVA_LONG, 1));
  }

  @Override
  public int read(ByteBuffer dst) {
    MemorySegment counter = Arena.ofAuto().allocate(JAVA_LONG);
    if (transfer("read", counter) < 0) {
      return 0;
    }
    dst.put(counter.asByteBuffer());
    return Long.BYTES;
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    if (watch.sleeping()) {
      watch.descriptor(fd);
      armed.release();
    }
    return false;
  }

  @Override
  public void close() {
    call("close", JAVA_INT, List.of(JAVA_INT), fd);
  }

  private long transfer(String function, MemorySegment counter) {
    return call(function, JAVA_LONG, List.of(JAVA_INT, ADDRESS, JAVA_LONG), fd, counter, 8L);
  }

  @SuppressWarnings("restricted")
  private static long call(
      String name, MemoryLayout result, List<MemoryLayout> types, Object... arguments) {
    Linker linker = Linker.nativeLinker();
    var signature = FunctionDescriptor.of(result, types.toArray(MemoryLayout[]::new));
    try {
      MethodHandle function =
          linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature);
      return ((Number) function.invokeWithArguments(arguments)).longValue();
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }
}
