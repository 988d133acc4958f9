package io.weft.cli.forward;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;

/** A Unix socket in a folder that no other user can enter. */
final class ProgramSocket implements ProgramAddress {
  private final Path file;
  private final SocketAddress address;

  ProgramSocket(Path privateFolder) throws IOException {
    file = privateFolder.resolve("sock");
    try {
      address = SocketAddresses.toDial("unix:" + file);
    } catch (IllegalArgumentException e) {
      throw new IOException(file + " is too long for a Unix socket: set a shorter TMPDIR", e);
    }
  }

  @Override
  public String argument() {
    return file.toString();
  }

  /** Connecting is the last resort, since the program may serve only one client. */
  @Override
  public boolean isListening(ProgramProcesses program) {
    return UnixSocketTable.listens(file).orElseGet(() -> LocalDialer.answers(address));
  }

  @Override
  public SocketChannel dial() throws IOException {
    return LocalDialer.dial(address);
  }

  @Override
  public String toString() {
    return SocketAddresses.text(address);
  }
}
