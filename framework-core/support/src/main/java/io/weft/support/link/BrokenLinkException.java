package io.weft.support.link;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A link has failed for good. A timeout, an interrupt or its owner's own close is not this. */
public final class BrokenLinkException extends IOException {
  private static final long serialVersionUID = 1;

  BrokenLinkException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
