package io.weft.cli.vnet;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** The shim's {@code struct reply}. */
record ShimReply(Status status, TcpEndpoint endpoint, String hostName) {
  /** The limit of Linux's host names. */
  static final int MAX_HOST_NAME = 64;

  private static final int BYTES = TcpEndpoint.BYTES + 1 + MAX_HOST_NAME + 3;

  /** The codes count from 0, in this order. */
  enum Status {
    OK,
    UNKNOWN,
    /** The rendezvous does not answer. */
    UNAVAILABLE,
    /** Bind the socket to this address, and report its port. */
    BIND_SOURCE,
    /** Connect to the listener at this real address. */
    DIRECT,
    /** Connect to this {@link PendingPorts pending port}, and report the socket's address. */
    THROUGH_AGENT,
    /** Do not wait here: the socket itself will show the outcome. */
    PENDING,
    REFUSED,
    UNREACHABLE,
    TIMED_OUT,
    NO_RESOURCES
  }

  ShimReply(Status status) {
    this(status, TcpEndpoint.NONE);
  }

  ShimReply(Status status, TcpEndpoint endpoint) {
    this(status, endpoint, "");
  }

  @SuppressWarnings("EnumOrdinal")
  void send(WritableByteChannel out) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(BYTES);
    bytes.put(endpoint.toBytes()).put((byte) status.ordinal()).put(hostName.getBytes(US_ASCII));
    out.write(bytes.clear());
  }
}
