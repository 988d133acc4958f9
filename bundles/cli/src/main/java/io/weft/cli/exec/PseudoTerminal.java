package io.weft.cli.exec;

import io.weft.cli.shell.UnixFlavor;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;

/** A command's controlling terminal. Closing it hangs the terminal up. */
final class PseudoTerminal implements CommandStreams {
  private static final int FLAGS =
      SystemCalls.O_RDWR | UnixFlavor.constant(0x100, 0x20000); // O_NOCTTY
  private static final int MAX_NAME_BYTES = 128;

  private final String device;
  private final byte endOfFile;

  /** Each has a descriptor of its own, so that closing one is no hang-up. */
  private final List<ChildPipe> pipes = new ArrayList<>();

  // Guarded by this, and -1 while closed.
  private int master = -1;
  private int slave = -1;

  PseudoTerminal(byte[] encodedModes, WindowSize size) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      master = SystemCalls.call("posix_openpt", FLAGS);
      SystemCalls.call("grantpt", master);
      SystemCalls.call("unlockpt", master);
      long name = memory.allocate(MAX_NAME_BYTES);
      SystemCalls.call("ptsname_r", master, name, MAX_NAME_BYTES);
      device = NativeMemory.readString(name);
      slave = SystemCalls.call("open", name, FLAGS);
      TerminalModes modes = TerminalModes.of(slave).with(encodedModes);
      modes.applyTo(slave);
      endOfFile = modes.endOfFile();
      size.applyTo(slave);
      pipes.add(ChildPipe.of(SystemCalls.call("dup", master)));
      pipes.add(ChildPipe.of(SystemCalls.call("dup", master)));
    } catch (IOException e) {
      close();
      throw new IOException("cannot open a pseudo-terminal: " + Text.reason(e), e);
    }
  }

  @Override
  public void assignTo(Spawner spawner) {
    spawner.terminal = device;
  }

  @Override
  public synchronized void started() {
    if (slave >= 0) {
      SystemCalls.close(slave);
      slave = -1;
    }
  }

  @Override
  public WritableByteChannel input() {
    return new Keyboard(pipes.get(ExecMessage.INPUT), endOfFile);
  }

  @Override
  public List<ChildPipe> outputs() {
    return List.of(pipes.get(ExecMessage.OUTPUT));
  }

  /** As under ssh, a background process that keeps the terminal open does not keep the caller. */
  @Override
  public void exited() {
    pipes.get(ExecMessage.INPUT).close();
    pipes.get(ExecMessage.OUTPUT).endWhenDrained();
  }

  @Override
  public synchronized void resize(WindowSize size) throws IOException {
    if (master >= 0) {
      size.applyTo(master);
    }
  }

  @Override
  public synchronized void close() {
    started();
    pipes.forEach(ChildPipe::close);
    if (master >= 0) {
      SystemCalls.close(master);
      master = -1;
    }
  }

  /** A terminal cannot be half-closed, so the end of the input is typed. */
  private static final class Keyboard implements WritableByteChannel {
    private final ChildPipe pipe;
    private final byte endOfFile;
    private boolean inLine;

    Keyboard(ChildPipe pipe, byte endOfFile) {
      this.pipe = pipe;
      this.endOfFile = endOfFile;
    }

    @Override
    public int write(ByteBuffer src) throws IOException {
      inLine = src.hasRemaining() ? src.get(src.limit() - 1) != '\n' : inLine;
      return pipe.write(src);
    }

    @Override
    public boolean isOpen() {
      return pipe.isOpen();
    }

    /** Within a line, the first such character only passes the line on. */
    @Override
    public void close() throws IOException {
      try (pipe) {
        if (endOfFile != 0) {
          pipe.write(ByteBuffer.wrap(new byte[] {endOfFile, endOfFile}, 0, inLine ? 2 : 1));
        }
      }
    }
  }
}
