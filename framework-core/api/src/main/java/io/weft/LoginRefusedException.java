package io.weft;

/**
 * A gateway refused the login, or its host key is not trusted. A node does not try again by itself,
 * because repeated failures lock accounts.
 */
public final class LoginRefusedException extends ConfigException {
  private static final long serialVersionUID = 1;

  /** Makes one whose message names the gateway, the cause and the fix. */
  public LoginRefusedException(String message) {
    super(message);
  }

  /** Makes one with a cause. */
  public LoginRefusedException(String message, Throwable cause) {
    super(message, cause);
  }
}
