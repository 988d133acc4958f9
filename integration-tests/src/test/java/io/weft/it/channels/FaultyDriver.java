package io.weft.it.channels;

import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.dial.Calls;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.osgi.framework.ServiceRegistration;

/** A driver over TCP whose links a test can count, cut and silence. */
final class FaultyDriver {
  private final List<FaultyLink> links = new CopyOnWriteArrayList<>();
  final AtomicLong bytes = new AtomicLong();
  final ServiceRegistration<Component> registration;
  volatile boolean closed;
  volatile long nanosPerRead;
  volatile long bytesPerLink = Long.MAX_VALUE;

  FaultyDriver(TestComponents components, String name, Trait... traits) {
    registration = components.register(Descriptor.Kind.DRIVER, name, this::open, traits);
  }

  private Link open(Setup setup, Deadline deadline) throws IOException {
    if (!setup.initiator()) {
      return new FaultyLink(Calls.answer(setup, deadline));
    }
    if (closed) {
      throw new IOException("it is closed");
    }
    FaultyLink faulty = new FaultyLink(Calls.call(setup, deadline));
    links.add(faulty);
    return faulty;
  }

  int links() {
    return links.size();
  }

  /** Returns how many bytes the initiator has written on each link. */
  List<Long> written() {
    return links.stream().map(faulty -> faulty.written.get()).toList();
  }

  /** Makes one link as {@link #cut} makes all. */
  void cut(int link) {
    links.get(link).cut = true;
  }

  /** Has one link take all that the initiator writes, as a large buffer would, and deliver none. */
  void silence(int link) {
    links.get(link).silent = true;
  }

  /** Makes the initiator's next use of each link fail. */
  void cut() {
    links.forEach(faulty -> faulty.cut = true);
  }

  /** Makes what the initiator writes on each link vanish, so that only the acceptor can notice. */
  void silence() {
    links.forEach(faulty -> faulty.silent = true);
  }

  private final class FaultyLink extends FilterLink {
    volatile boolean cut;
    volatile boolean silent;
    final AtomicLong written = new AtomicLong();

    FaultyLink(Link below) {
      super(below);
    }

    @Override
    public int read(ByteBuffer dst) throws IOException {
      if (cut) {
        throw new IOException("it was cut");
      }
      LockSupport.parkNanos(nanosPerRead);
      return below.read(dst);
    }

    @Override
    public int write(ByteBuffer src) throws IOException {
      if (cut) {
        throw new IOException("it was cut");
      }
      if (silent) {
        int count = src.remaining();
        written.addAndGet(count);
        src.position(src.limit());
        return count;
      }
      int count = below.write(src);
      bytes.addAndGet(count);
      if (written.addAndGet(count) > bytesPerLink) {
        cut = true;
      }
      return count;
    }
  }
}
