package io.weft.grpc;

import io.grpc.EquivalentAddressGroup;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.StatusOr;
import java.net.SocketAddress;
import java.net.URI;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells gRPC that a {@code weft:} target is its own address, so that it never goes to DNS. It is
 * public for {@code ServiceLoader} alone.
 */
public final class TargetResolver extends NameResolverProvider {
  /** For {@code ServiceLoader}. */
  public TargetResolver() {}

  @Override
  public @Nullable NameResolver newNameResolver(URI target, NameResolver.Args args) {
    return ServiceAddress.SCHEME.equalsIgnoreCase(target.getScheme())
        ? fixed(ServiceAddress.parse(target.toString()))
        : null;
  }

  @Override
  public String getDefaultScheme() {
    return ServiceAddress.SCHEME;
  }

  @Override
  public Collection<Class<? extends SocketAddress>> getProducedSocketAddressTypes() {
    return List.of(ServiceAddress.class);
  }

  @Override
  protected boolean isAvailable() {
    return true;
  }

  /** The resolver with the highest priority also gets the targets that have no scheme. */
  @Override
  protected int priority() {
    return 0;
  }

  private static NameResolver fixed(ServiceAddress address) {
    return new NameResolver() {

      @Override
      public String getServiceAuthority() {
        return address.node;
      }

      @Override
      public void start(Listener2 listener) {
        listener.onResult(
            ResolutionResult.newBuilder()
                .setAddressesOrError(
                    StatusOr.fromValue(List.of(new EquivalentAddressGroup(address))))
                .build());
      }

      @Override
      public void shutdown() {}
    };
  }
}
