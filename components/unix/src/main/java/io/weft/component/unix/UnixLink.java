package io.weft.component.unix;

import io.weft.internal.buffer.WakeupSlot;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.poll.DescriptorWatcher;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import jnr.unixsocket.UnixSocketChannel;

/**
 * A link on two Unix sockets. The first carries the data. The second distinguishes a clean end from
 * a dead process, which the kernel does not: a writer sends one byte there before it shuts the
 * first down. The data therefore needs no framing.
 */
final class UnixLink implements Link {
  private final UnixSocketChannel data;
  private final UnixSocketChannel ending;
  private final DescriptorWatcher watcher;
  private final SocketCalls input;
  private final SocketCalls output;
  private final WakeupSlot reader = new WakeupSlot();
  private final WakeupSlot writer = new WakeupSlot();
  private final Runnable wakeReader = reader::ring;
  private final Runnable wakeWriter = writer::ring;
  private boolean ended;

  UnixLink(UnixSocketChannel data, UnixSocketChannel ending, DescriptorWatcher watcher)
      throws IOException {
    this.data = data;
    this.ending = ending;
    this.watcher = watcher;
    input = new SocketCalls(data.getFD());
    output = new SocketCalls(data.getFD());
    watcher.retain(data.getFD());
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    int count = input.receive(dst);
    if (count == SocketCalls.CLOSED && !ended) {
      ended = new SocketCalls(ending.getFD()).receive(ByteBuffer.allocate(1)) == 1;
      if (!ended) {
        throw new SocketException("the other end went away before the end of the stream");
      }
    }
    return count;
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    return output.send(src);
  }

  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() throws IOException {
    // It always has room, since nothing else is sent there.
    new SocketCalls(ending.getFD()).send(ByteBuffer.allocate(1));
    data.shutdownOutput();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    if ((direction == Direction.READ ? input : output).ready(direction)) {
      return true;
    }
    if (watch.sleeping()) {
      boolean reading = direction == Direction.READ;
      (reading ? reader : writer).arm(watch);
      watcher.watch(data.getFD(), direction, reading ? wakeReader : wakeWriter);
    }
    return false;
  }

  @Override
  public void close() {
    watcher.forget(data.getFD());
    Resources.closeQuietly(data);
    Resources.closeQuietly(ending);
  }
}
