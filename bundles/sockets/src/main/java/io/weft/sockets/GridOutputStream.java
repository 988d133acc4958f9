package io.weft.sockets;

import io.weft.Connection;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/** The output of a socket on the grid. */
final class GridOutputStream extends OutputStream {
  private final Connection connection;

  GridOutputStream(Connection connection) {
    this.connection = connection;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    ByteBuffer src = ByteBuffer.wrap(bytes, offset, length);
    if (length > 0) {
      BlockingCalls.call(0, _ -> connection.write(src));
    }
  }
}
