package io.weft;

import io.weft.spi.Secrets;
import java.io.IOException;

/**
 * A ticket, a site file or an option is wrong. Trying again will not help. Secrets in the message
 * are redacted.
 */
public sealed class ConfigException extends IOException permits LoginRefusedException {
  private static final long serialVersionUID = 1;

  /** Makes one whose message names the mistake and the fix. */
  public ConfigException(String message) {
    super(Secrets.redact(message));
  }

  /** Makes one with a cause. */
  public ConfigException(String message, Throwable cause) {
    super(Secrets.redact(message), cause);
  }
}
