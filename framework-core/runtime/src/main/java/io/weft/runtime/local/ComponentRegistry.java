package io.weft.runtime.local;

import io.weft.site.ComponentCatalog;
import io.weft.spi.Descriptor;
import io.weft.spi.Dialer;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Looks up the installed components by name. It is safe for many threads. */
public interface ComponentRegistry extends ComponentCatalog {
  /** Loads the preferred component of that name, which may be one that cannot work on this host. */
  Optional<ComponentProvider> provider(String name);

  /** Returns whether a component serves only peers in this network namespace. It loads nothing. */
  boolean needsOneNamespace(String name);

  /** Describes the bundles that could not be installed or started. */
  List<String> problems();

  /** Returns a usable component, or throws with the reason why there is none. */
  default ComponentProvider require(String name) throws IOException {
    ComponentProvider provider =
        provider(name).orElseThrow(() -> new IOException(withProblems(name + " is not installed")));
    Optional<String> whyUnusable = provider.whyUnusable();
    if (whyUnusable.isPresent()) {
      throw new IOException(name + " is unavailable: " + whyUnusable.get());
    }
    return provider;
  }

  /** Appends the bundles that failed to an error message, since one may be what is missing. */
  default String withProblems(String message) {
    List<String> problems = problems();
    return problems.isEmpty() ? message : message + " (" + String.join("; ", problems) + ")";
  }

  @Override
  default Optional<Descriptor> find(String name) {
    return provider(name).map(provider -> provider.descriptor);
  }

  @Override
  default boolean dials(String name) {
    return provider(name).filter(provider -> provider.component instanceof Dialer).isPresent();
  }
}
