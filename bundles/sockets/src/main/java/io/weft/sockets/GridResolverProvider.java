package io.weft.sockets;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.stream.Stream;

/** Keeps grid names away from DNS, and passes all others on. The JVM finds it on the class path. */
public final class GridResolverProvider extends InetAddressResolverProvider {
  /** Until then grid names stay unresolved, which makes a SOCKS client pass them to its proxy. */
  private static volatile boolean hasFactory;

  /** Makes one. */
  public GridResolverProvider() {}

  static void enableSyntheticAddresses() {
    hasFactory = true;
  }

  @Override
  public String name() {
    return "weft";
  }

  @Override
  public InetAddressResolver get(Configuration configuration) {
    return new Resolver(configuration.builtinResolver());
  }

  record Resolver(InetAddressResolver others) implements InetAddressResolver {
    @Override
    public Stream<InetAddress> lookupByName(String host, LookupPolicy policy)
        throws UnknownHostException {
      if (!GridNames.isGridName(host)) {
        return others.lookupByName(host, policy);
      }
      if (!hasFactory) {
        throw new UnknownHostException(
            host + ": a grid name needs WeftSocketFactory or weft proxy");
      }
      return Stream.of(GridNames.syntheticAddress(GridNames.node(host)));
    }

    @Override
    public String lookupByAddress(byte[] address) throws UnknownHostException {
      return GridNames.isSynthetic(address)
          ? GridNames.nameOf(address)
          : others.lookupByAddress(address);
    }
  }
}
