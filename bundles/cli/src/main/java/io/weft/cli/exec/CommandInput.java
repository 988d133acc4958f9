package io.weft.cli.exec;

import io.weft.cli.shell.PosixSignal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.List;

/**
 * The write end of a command's standard input. If this process were killed, the pipe would close,
 * and the command could take a cut-off input for complete. So a stopped shell holds the write end
 * too, until this is closed or {@link ChildReaper} has ended the command.
 */
final class CommandInput implements WritableByteChannel {
  private static final String HOLD = "trap '' HUP; while :; do kill -STOP $$; done";

  private final ChildPipe pipe;
  private final ChildProcess holder;

  /** Takes over a descriptor, and closes it on failure too. Start the command afterwards. */
  CommandInput(int fd) throws IOException {
    pipe = ChildPipe.of(fd);
    Spawner spawner = new Spawner(Spawner.encode(List.of("/bin/sh", "-c", HOLD)));
    spawner.group = ChildProcess.Group.NEW_SESSION;
    spawner.streams = List.of(fd, fd, 2);
    try {
      holder = ChildProcess.start(spawner, /* retained= */ false);
    } catch (IOException e) {
      pipe.close();
      throw e;
    }
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    return pipe.write(src);
  }

  void enlarge() {
    pipe.enlarge();
  }

  @Override
  public boolean isOpen() {
    return pipe.isOpen();
  }

  @Override
  public synchronized void close() {
    if (pipe.isOpen()) {
      pipe.close();
      holder.signal(PosixSignal.KILL);
    }
  }
}
