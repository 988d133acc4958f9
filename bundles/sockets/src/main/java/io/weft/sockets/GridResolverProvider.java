package io.weft.sockets;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A JVM-wide resolver that keeps grid names away from DNS, and delegates all other names. */
public final class GridResolverProvider extends InetAddressResolverProvider {
  /**
   * Until a factory exists grid names stay unresolved, so a SOCKS client passes them to its proxy.
   * Under {@code weft run} they have their virtual addresses until then.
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
    return new Resolver(configuration.builtinResolver(), System.getenv(), () -> hasFactory);
  }

  record Resolver(
      InetAddressResolver others, Map<String, String> variables, BooleanSupplier hasFactory)
      implements InetAddressResolver {
    @Override
    public Stream<InetAddress> lookupByName(String host, LookupPolicy policy)
        throws UnknownHostException {
      if (!GridNames.isGridName(host)) {
        return others.lookupByName(host, policy);
      }
      if (hasFactory.getAsBoolean()) {
        return Stream.of(GridNames.syntheticAddress(GridNames.node(host)));
      }
      if (hasShim()) {
        return others.lookupByName(host, policy);
      }
      throw new UnknownHostException(
          host + ": a grid name needs WeftSocketFactory, weft run or weft proxy");
    }

    /**
     * Tells whether the shim of {@code weft run} answers for grid names. It needs both variables.
     */
    private boolean hasShim() {
      return variables.containsKey("WEFT_RUN")
          && variables.getOrDefault("LD_PRELOAD", "").contains("/libweft-shim.so");
    }

    @Override
    public String lookupByAddress(byte[] address) throws UnknownHostException {
      return GridNames.isSynthetic(address)
          ? GridNames.nameOf(address)
          : others.lookupByAddress(address);
    }
  }
}
