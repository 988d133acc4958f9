package io.weft.cli.exec;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.List;

/** The server's ends of a command's standard streams: three pipes, or a pseudo-terminal. */
interface CommandStreams extends Closeable {
  /** Gives the other ends to the process that {@code spawner} will start. */
  void assignTo(Spawner spawner);

  /** Closes this process's copies of the other ends, once the command has its own. */
  void started();

  /** Returns where the input goes. Closing it gives the command the end of the input. */
  WritableByteChannel input();

  /** Returns the output, and then the error stream if that is separate. */
  List<ChildPipe> outputs();

  /** Notes that the command has exited, although its children may hold the streams. */
  void exited();

  /** Prepares for bulk transfer. */
  default void enlarge() {}

  /** Sets the size of the terminal, if there is one. */
  default void resize(WindowSize size) throws IOException {}

  @Override
  void close();
}
