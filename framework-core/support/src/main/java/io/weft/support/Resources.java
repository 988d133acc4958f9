package io.weft.support;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Closes what nobody can do anything more about. */
public final class Resources {
  private static final System.Logger LOG = BoundedLog.named("io.weft");

  private Resources() {}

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
