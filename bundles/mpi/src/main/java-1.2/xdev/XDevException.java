package xdev;

import org.jspecify.annotations.Nullable;

/** As in MPJ Express, a superclass of {@code MPIException} that a program may catch. */
public class XDevException extends RuntimeException {
  private static final long serialVersionUID = 1;

  protected XDevException(@Nullable String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  public XDevException(@Nullable String message) {
    super(message);
  }

  public XDevException(Throwable cause) {
    super(cause);
  }

  public XDevException() {}
}
