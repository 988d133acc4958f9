package io.weft.internal.lifecycle;

import io.weft.internal.log.BoundedLog;
import java.io.Closeable;
import java.io.IOException;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Closes resources. */
public final class Resources {
  private static final System.Logger LOG = BoundedLog.named("io.weft");

  private Resources() {}

  /** Closes every one, and then throws the first failure with the others suppressed. */
  public static void closeAll(Iterable<? extends Closeable> resources) throws IOException {
    IOException failure = null;
    for (Closeable resource : resources) {
      try {
        resource.close();
      } catch (IOException e) {
        if (failure == null) {
          failure = e;
        } else {
          failure.addSuppressed(e);
        }
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  /** Closes a resource, if there is one, and only logs a failure. */
  public static void closeQuietly(@Nullable AutoCloseable resource) {
    try {
      if (resource != null) {
        resource.close();
      }
    } catch (Exception e) {
      LOG.log(Level.DEBUG, "could not close " + resource, e);
    }
  }
}
