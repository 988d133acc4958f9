package io.weft.runtime;

import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;

/** Resources that end together, the newest first. */
final class Scope implements Closeable {
  // Guarded by this.
  private final List<Closeable> resources = new ArrayList<>();
  private boolean closed;

  /** Adds a resource, or closes it now if the scope has ended. */
  <T extends Closeable> T own(T resource) {
    synchronized (this) {
      if (!closed) {
        resources.add(resource);
        return resource;
      }
    }
    Resources.closeQuietly(resource);
    return resource;
  }

  /** Forgets a resource that has ended by itself. */
  synchronized void disown(Closeable resource) {
    resources.remove(resource);
  }

  @Override
  public void close() {
    List<Closeable> ending;
    synchronized (this) {
      closed = true;
      if (resources.isEmpty()) {
        return;
      }
      ending = List.copyOf(resources);
      resources.clear();
    }
    ending.reversed().forEach(Resources::closeQuietly);
  }
}
