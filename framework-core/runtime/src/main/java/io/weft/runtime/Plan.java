package io.weft.runtime;

import io.weft.spi.Assembly;
import io.weft.spi.Trait;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * An assembly, with the component that serves for each layer down to the first that moves. What is
 * below that one comes and goes, with plans of its own.
 */
record Plan(Assembly assembly, List<Provider> providers) {
  static Plan of(Assembly assembly, ComponentRegistry registry) throws IOException {
    List<Provider> providers = new ArrayList<>(assembly.layers().size());
    for (Assembly.Layer layer : assembly.layers()) {
      providers.add(registry.require(layer.component()));
      if (providers.getLast().has(Trait.MOVES)) {
        break;
      }
    }
    return new Plan(assembly, providers);
  }

  boolean moves() {
    return providers.getLast().has(Trait.MOVES);
  }

  /** Returns the layers that have a provider. */
  List<Assembly.Layer> lasting() {
    return assembly.layers().subList(0, providers.size());
  }

  /** Returns whether a third party handles the bytes. */
  boolean isRelayed() {
    return providers.getLast().has(Trait.NEEDS_ENCRYPTION);
  }

  /** Returns whether the stack opens without waiting for the network. */
  boolean prompt() {
    for (Provider provider : providers) {
      if (!provider.has(Trait.PROMPT)) {
        return false;
      }
    }
    return true;
  }

  List<String> wireVersions() {
    List<String> versions = new ArrayList<>(providers.size());
    for (Provider provider : providers) {
      versions.add(Integer.toString(provider.descriptor.wireVersion()));
    }
    return versions;
  }

  void checkWireVersions(List<String> theirs) throws IOException {
    List<String> ours = wireVersions();
    for (int i = 0; i < ours.size(); i++) {
      String other = i < theirs.size() ? theirs.get(i) : "none";
      if (!ours.get(i).equals(other)) {
        throw new IOException(
            "%s has wire version %s, and the other end's has %s; upgrade the older one"
                .formatted(providers.get(i).name(), ours.get(i), other));
      }
    }
  }
}
