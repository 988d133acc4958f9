package io.weft.support.dial;

import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * The message in which one end lists its addresses before a dial.
 *
 * @param addresses where it listens
 * @param dials whether it has a gateway, through which it will dial the other end's addresses
 */
record AddressOffer(List<InetSocketAddress> addresses, boolean dials) {
  private static final int MAX_ADDRESSES = 64;

  // The message has an address field and a port field for each listening address.
  private static final int OFFER = 1;
  private static final int ADDRESS = 1;
  private static final int PORT = 2;
  private static final int DIALS = 3;

  byte[] encode() {
    FieldWriter out = new FieldWriter(OFFER).flag(DIALS, dials);
    for (InetSocketAddress address : addresses.stream().limit(MAX_ADDRESSES).toList()) {
      out.bytes(ADDRESS, address.getAddress().getAddress()).text(PORT, "" + address.getPort());
    }
    return out.toBytes();
  }

  static AddressOffer decode(byte[] message) throws IOException {
    Fields in = Fields.parse(message);
    List<byte[]> hosts = in.all(ADDRESS);
    List<String> ports = in.texts(PORT);
    if (hosts.size() > MAX_ADDRESSES || ports.size() != hosts.size()) {
      throw new ProtocolException(
          "the peer offered %s addresses and %s ports; expected as many of each, and at most %s"
              .formatted(hosts.size(), ports.size(), MAX_ADDRESSES));
    }
    List<InetSocketAddress> addresses = new ArrayList<>();
    try {
      for (int i = 0; i < hosts.size(); i++) {
        InetAddress address = InetAddress.getByAddress(hosts.get(i));
        addresses.add(new InetSocketAddress(address, Integer.parseInt(ports.get(i))));
      }
    } catch (IllegalArgumentException e) {
      throw new ProtocolException("the peer offered a bad port");
    }
    return new AddressOffer(addresses, in.has(DIALS));
  }
}
