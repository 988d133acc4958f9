package io.weft.cli.exec;

import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;

/** A pipe for each standard stream. An output ends when the last process has closed it. */
final class CommandPipes implements CommandStreams {
  private final List<Integer> others = new ArrayList<>();
  private final List<ChildPipe> outputs = new ArrayList<>();
  private final CommandInput input;

  CommandPipes() throws IOException {
    try {
      for (int stream = ExecMessage.OUTPUT; stream <= ExecMessage.ERROR; stream++) {
        SystemCalls.PipeEnds ends = SystemCalls.pipe();
        others.add(ends.write());
        outputs.add(ChildPipe.of(ends.read()));
      }
      SystemCalls.PipeEnds ends = SystemCalls.pipe();
      others.addFirst(ends.read());
      input = new CommandInput(ends.write());
    } catch (IOException e) {
      others.forEach(SystemCalls::close);
      outputs.forEach(ChildPipe::close);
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
    return input;
  }

  @Override
  public List<ChildPipe> outputs() {
    return outputs;
  }

  @Override
  public void exited() {
    input.close();
  }

  @Override
  public void enlarge() {
    input.enlarge();
    outputs.getFirst().enlarge();
  }

  @Override
  public void close() {
    started();
    input.close();
    outputs.forEach(ChildPipe::close);
  }
}
