package io.weft.support.proxy;

import io.weft.internal.net.ProxyUrl;

/** The user name and password for a proxy. {@link #toString} shows neither. */
public record ProxyCredentials(String user, String password) {
  @Override
  public String toString() {
    return ProxyUrl.HIDDEN;
  }
}
