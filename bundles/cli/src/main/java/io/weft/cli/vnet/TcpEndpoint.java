package io.weft.cli.vnet;

import io.weft.VirtualAddresses;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;

/** An IPv4 address and a TCP port. */
record TcpEndpoint(Inet4Address address, int port) {
  /** The size of the shim's {@code struct endpoint}, which ends with two unused bytes. */
  static final int BYTES = 8;

  static final TcpEndpoint NONE = new TcpEndpoint(VirtualAddresses.fromInt(0), 0);

  /** Converts the address of a socket that is known to use IPv4. */
  static TcpEndpoint of(SocketAddress address) {
    InetSocketAddress inet = (InetSocketAddress) address;
    return new TcpEndpoint((Inet4Address) inet.getAddress(), inet.getPort());
  }

  static TcpEndpoint read(ByteBuffer in) {
    TcpEndpoint endpoint = new TcpEndpoint(VirtualAddresses.fromInt(in.getInt()), in.getChar());
    in.getChar();
    return endpoint;
  }

  static TcpEndpoint parse(byte[] bytes) throws ProtocolException {
    if (bytes.length != BYTES) {
      throw new ProtocolException("an endpoint has " + bytes.length + " bytes, not " + BYTES);
    }
    return read(ByteBuffer.wrap(bytes));
  }

  byte[] toBytes() {
    return ByteBuffer.allocate(BYTES).put(address.getAddress()).putChar((char) port).array();
  }

  InetSocketAddress toSocketAddress() {
    return new InetSocketAddress(address, port);
  }

  @Override
  public String toString() {
    return address.getHostAddress() + ":" + port;
  }
}
