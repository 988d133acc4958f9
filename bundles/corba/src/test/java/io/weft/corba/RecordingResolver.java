package io.weft.corba;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/** Stands in for DNS, and for the resolver of weft-sockets, which a host may have replaced. */
public final class RecordingResolver extends InetAddressResolverProvider
    implements InetAddressResolver {
  static final Queue<String> ASKED = new ConcurrentLinkedQueue<>();

  @Override
  public InetAddressResolver get(Configuration configuration) {
    return this;
  }

  @Override
  public String name() {
    return "recording";
  }

  @Override
  public Stream<InetAddress> lookupByName(String host, LookupPolicy policy)
      throws UnknownHostException {
    ASKED.add(host);
    return Stream.of(InetAddress.getByAddress(host, new byte[] {127, 0, 0, 1}));
  }

  @Override
  public String lookupByAddress(byte[] address) {
    return "localhost";
  }
}
