package io.weft.site;

import io.weft.spi.Descriptor;
import java.util.List;
import java.util.Optional;

/** The installed components. */
public interface ComponentCatalog {
  /** Returns a component's declaration. This starts its bundle, so ask only for what is needed. */
  Optional<Descriptor> find(String component);

  /** Returns the name of each, and starts none. */
  List<String> names();

  /** Returns false if that component is known not to be a {@link io.weft.spi.Dialer}. */
  default boolean dials(String component) {
    return true;
  }
}
