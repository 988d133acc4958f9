package io.weft.support.link;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Reports that a link has failed permanently. It is not thrown for a timeout, an interrupt or a
 * local close.
 */
public final class BrokenLinkException extends IOException {
  private static final long serialVersionUID = 1;

  BrokenLinkException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
