package io.weft.cli.exec;

import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;

/** A pipe for each standard stream. An output ends when the last process has closed it. */
final class CommandPipes implements CommandStreams {
  private static final int STREAMS = 3;

  private final List<ChildPipe> own = new ArrayList<>();
  private final List<Integer> others = new ArrayList<>();

  CommandPipes() throws IOException {
    try {
      for (int stream = 0; stream < STREAMS; stream++) {
        SystemCalls.PipeEnds ends = SystemCalls.pipe();
        others.add(stream == 0 ? ends.read() : ends.write());
        own.add(ChildPipe.of(stream == 0 ? ends.write() : ends.read()));
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  @Override
  public void assignTo(Spawner spawner) {
    spawner.streams = List.copyOf(others);
  }

  @Override
  public void started() {
    others.forEach(SystemCalls::close);
    others.clear();
  }

  @Override
  public WritableByteChannel input() {
    return own.getFirst();
  }

  @Override
  public List<ChildPipe> outputs() {
    return own.subList(1, STREAMS);
  }

  @Override
  public void exited() {
    own.getFirst().close();
  }

  @Override
  public void enlarge() {
    own.get(ExecMessage.INPUT).enlarge();
    own.get(ExecMessage.OUTPUT).enlarge();
  }

  @Override
  public void close() {
    started();
    own.forEach(ChildPipe::close);
  }
}
