package io.weft;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/**
 * The range in which each registered node has its virtual address: 240.0.0.0/4, less 255.0.0.0/8.
 */
public final class VirtualAddresses {
  private VirtualAddresses() {}

  /** Returns whether the address is in the range. */
  public static boolean contains(InetAddress address) {
    int first = Byte.toUnsignedInt(address.getAddress()[0]);
    return address instanceof Inet4Address && first >= 240 && first < 255;
  }

  /** Returns the address as a number whose highest byte is its first. */
  public static int toInt(Inet4Address address) {
    return ByteBuffer.wrap(address.getAddress()).getInt();
  }

  /** Reverses {@link #toInt}. */
  public static Inet4Address fromInt(int number) {
    try {
      return (Inet4Address) InetAddress.getByAddress(ByteBuffer.allocate(4).putInt(number).array());
    } catch (UnknownHostException e) {
      throw new AssertionError("four bytes are always an address", e);
    }
  }
}
