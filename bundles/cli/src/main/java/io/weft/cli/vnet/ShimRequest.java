package io.weft.cli.vnet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;

/**
 * The shim's {@code struct request}. Fields that an operation does not use are zero.
 *
 * @param nonBlocking whether a connect should return without waiting for the far end
 * @param anySite whether the system's resolver has already failed to find the name
 * @param inode that of the program's socket
 */
record ShimRequest(
    Operation operation,
    boolean nonBlocking,
    boolean anySite,
    long inode,
    TcpEndpoint local,
    TcpEndpoint remote,
    String name) {
  /** The codes count from 1, in this order. */
  enum Operation {
    LISTEN,
    CONNECT,
    /** Continues a {@link #CONNECT} with the socket's real local address. */
    SOURCE,
    PEER,
    NAME,
    ADDRESS
  }

  private static final int HEADER_BYTES = 7 + 2 * TcpEndpoint.BYTES;
  private static final int NON_BLOCKING = 1;
  private static final int ANY_SITE = 2;

  /** Reads the first request of a connection, whose first byte the agent has taken. */
  static ShimRequest readFirst(ReadableByteChannel in) throws IOException {
    return parse(read(in, HEADER_BYTES), in);
  }

  /** Reads the {@link Operation#SOURCE} that continues a connect, and returns its address. */
  static TcpEndpoint readSource(ReadableByteChannel in) throws IOException {
    ByteBuffer header = read(in, 1 + HEADER_BYTES);
    byte protocol = header.get();
    ShimRequest request = parse(header, in);
    if (protocol != VirtualNetwork.REQUEST || request.operation != Operation.SOURCE) {
      throw new ProtocolException("the shim did not continue its connect");
    }
    return request.local;
  }

  private static ShimRequest parse(ByteBuffer header, ReadableByteChannel in) throws IOException {
    int code = header.get();
    if (code < 1 || code > Operation.values().length) {
      throw new ProtocolException("the shim sent the unknown operation " + code);
    }
    int flags = header.get();
    int nameLength = Byte.toUnsignedInt(header.get());
    return new ShimRequest(
        Operation.values()[code - 1],
        (flags & NON_BLOCKING) != 0,
        (flags & ANY_SITE) != 0,
        Integer.toUnsignedLong(header.getInt()),
        TcpEndpoint.read(header),
        TcpEndpoint.read(header),
        new String(read(in, nameLength).array(), ISO_8859_1));
  }

  private static ByteBuffer read(ReadableByteChannel in, int count) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(count);
    while (bytes.hasRemaining()) {
      if (in.read(bytes) < 0) {
        throw new EOFException("the shim's request is cut short");
      }
    }
    return bytes.flip();
  }
}
