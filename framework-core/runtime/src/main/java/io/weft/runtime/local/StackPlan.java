package io.weft.runtime.local;

import io.weft.spi.Assembly;
import io.weft.spi.Trait;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * An assembly with its components resolved, down to the first layer that moves. The paths below
 * that layer are negotiated separately, and have their own plans.
 */
public record StackPlan(Assembly assembly, List<ComponentProvider> components) {
  public static StackPlan of(Assembly assembly, ComponentRegistry registry) throws IOException {
    List<ComponentProvider> components = new ArrayList<>(assembly.layers().size());
    for (Assembly.Layer layer : assembly.layers()) {
      components.add(registry.require(layer.component()));
      if (components.getLast().has(Trait.MOVES)) {
        break;
      }
    }
    return new StackPlan(assembly, components);
  }

  public boolean moves() {
    return components.getLast().has(Trait.MOVES);
  }

  /** Returns the layers that have a provider. */
  public List<Assembly.Layer> fixedLayers() {
    return assembly.layers().subList(0, components.size());
  }

  /** Returns whether a third party handles the bytes. */
  public boolean isRelayed() {
    return components.getLast().has(Trait.NEEDS_ENCRYPTION);
  }

  /** Returns whether the stack opens without waiting for the network. */
  public boolean isPrompt() {
    for (ComponentProvider provider : components) {
      if (!provider.has(Trait.PROMPT)) {
        return false;
      }
    }
    return true;
  }

  /** Returns whether it opens without waiting, once it has a shared link that is open. */
  public boolean opensInBand() {
    for (ComponentProvider provider : components) {
      if (provider.has(Trait.SHARES) || !provider.has(Trait.PROMPT)) {
        return provider.has(Trait.SHARES);
      }
    }
    return false;
  }

  public List<String> wireVersions() {
    List<String> versions = new ArrayList<>(components.size());
    for (ComponentProvider provider : components) {
      versions.add(Integer.toString(provider.descriptor.wireVersion()));
    }
    return versions;
  }

  public void checkWireVersions(List<String> theirs) throws IOException {
    List<String> ours = wireVersions();
    for (int i = 0; i < ours.size(); i++) {
      String other = i < theirs.size() ? theirs.get(i) : "none";
      if (!ours.get(i).equals(other)) {
        throw new IOException(
            "%s has wire version %s, and the other end's has %s; upgrade the older one"
                .formatted(components.get(i).name(), ours.get(i), other));
      }
    }
  }
}
