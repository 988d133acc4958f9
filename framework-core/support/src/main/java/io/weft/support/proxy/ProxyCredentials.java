package io.weft.support.proxy;

import io.weft.internal.net.ProxyUrl;

/** What a proxy is told to let a node through. Its text form shows neither part. */
public record ProxyCredentials(String user, String password) {
  @Override
  public String toString() {
    return ProxyUrl.HIDDEN;
  }
}
