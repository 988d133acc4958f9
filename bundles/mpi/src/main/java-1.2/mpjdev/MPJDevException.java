package mpjdev;

import org.jspecify.annotations.Nullable;
import xdev.XDevException;

/** As in MPJ Express, a superclass of {@code MPIException} that a program may catch. */
public class MPJDevException extends XDevException {
  private static final long serialVersionUID = 1;

  protected MPJDevException(@Nullable String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  public MPJDevException(@Nullable String message) {
    super(message);
  }

  public MPJDevException(Throwable cause) {
    super(cause);
  }

  public MPJDevException() {}
}
