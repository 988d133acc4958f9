package io.weft.runtime.peer;

import io.weft.runtime.local.NetworkInterfaces;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.UnknownHostException;

/**
 * How a node reaches its rendezvous. Each end signs its own position into its greeting, so both
 * draw the same conclusion about NAT.
 *
 * @param observed the address at which the rendezvous sees the node
 * @param translated whether that is not the node's own address, because of a NAT or a gateway
 * @param viaGateway whether the node connects through a proxy or an SSH login
 */
public record NetworkPosition(InetAddress observed, boolean translated, boolean viaGateway) {
  private static final int TYPE = 1;
  private static final int OBSERVED = 1;
  private static final int TRANSLATED = 2;
  private static final int VIA_GATEWAY = 3;

  public static NetworkPosition of(
      InetAddress observed, boolean viaGateway, NetworkInterfaces interfaces) {
    boolean own;
    try {
      own = observed.isLoopbackAddress() || interfaces.isOwn(observed);
    } catch (IOException cannotList) {
      own = false;
    }
    return new NetworkPosition(observed, viaGateway || !own, viaGateway);
  }

  /** Returns whether probably no NAT or gateway is between the two. The order does not matter. */
  boolean probablyRoutedTo(NetworkPosition other) {
    return (!translated && !other.translated)
        || (observed.equals(other.observed) && viaGateway == other.viaGateway);
  }

  public byte[] encode() {
    return new FieldWriter(TYPE)
        .bytes(OBSERVED, observed.getAddress())
        .flag(TRANSLATED, translated)
        .flag(VIA_GATEWAY, viaGateway)
        .toBytes();
  }

  public static NetworkPosition decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    try {
      return new NetworkPosition(
          InetAddress.getByAddress(in.bytes(OBSERVED)), in.has(TRANSLATED), in.has(VIA_GATEWAY));
    } catch (UnknownHostException e) {
      throw new ProtocolException("its observed address has neither 4 nor 16 bytes");
    }
  }
}
