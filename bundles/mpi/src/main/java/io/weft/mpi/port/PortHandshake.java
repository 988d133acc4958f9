package io.weft.mpi.port;

import io.weft.Connection;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * How the leaders of two groups swap their lists of ranks on a port. The acceptor's list goes first
 * and its acknowledgement last, so a caller that has given up is never taken for a partner. Success
 * closes the connection. After a failure it must be aborted, or the node would report its bytes as
 * undelivered.
 *
 * <pre>
 * caller    int "WPT1"
 * acceptor  int length, list
 * caller    int length, list
 * acceptor  int "WPT1"
 * </pre>
 */
final class PortHandshake {
  private static final int MAGIC = 0x57505431;
  private static final int MAX_LIST_BYTES = 64 << 20;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final Connection connection;
  private final DataInputStream in;

  PortHandshake(Connection connection) {
    this.connection = connection;
    this.in = new DataInputStream(connection.inputStream());
    connection.setReadTimeout(TIMEOUT);
    connection.setWriteTimeout(TIMEOUT);
  }

  /** Returns the acceptor's list. A {@code timeout} of zero waits as long as the port is open. */
  byte[] connect(byte[] mine, Duration timeout) throws IOException {
    write(MAGIC);
    connection.setReadTimeout(timeout);
    byte[] theirs = readList();
    connection.setReadTimeout(TIMEOUT);
    writeList(mine);
    readMagic();
    connection.close();
    return theirs;
  }

  /** Returns the caller's list. */
  byte[] accept(byte[] mine) throws IOException {
    readMagic();
    writeList(mine);
    byte[] theirs = readList();
    write(MAGIC);
    connection.close();
    return theirs;
  }

  private void readMagic() throws IOException {
    if (in.readInt() != MAGIC) {
      throw new ProtocolException(connection.peer() + " does not speak as an MPI port does");
    }
  }

  private byte[] readList() throws IOException {
    int length = in.readInt();
    if (length <= 0 || length > MAX_LIST_BYTES) {
      throw new ProtocolException(connection.peer() + " sent a list of " + length + " bytes");
    }
    byte[] list = in.readNBytes(length);
    if (list.length < length) {
      throw new EOFException(connection.peer() + " left in the middle of its list");
    }
    return list;
  }

  private void writeList(byte[] list) throws IOException {
    write(list.length);
    connection.outputStream().write(list);
  }

  private void write(int number) throws IOException {
    connection.outputStream().write(ByteBuffer.allocate(Integer.BYTES).putInt(number).array());
  }
}
