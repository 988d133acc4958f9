package io.weft.sockets;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.stream.Stream;

/** A JVM-wide resolver that keeps grid names away from DNS, and delegates all other names. */
public final class GridResolverProvider extends InetAddressResolverProvider {
  /**
   * Until a factory exists grid names stay unresolved, so a SOCKS client passes them to its proxy.
   */
  private static volatile boolean hasFactory;

  /** For {@code ServiceLoader}. */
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
