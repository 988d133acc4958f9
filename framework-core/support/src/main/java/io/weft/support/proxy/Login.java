package io.weft.support.proxy;

/** What a proxy is told to let a node through. Its text form shows neither part. */
public record Login(String user, String password) {
  @Override
  public String toString() {
    return ProxyUrl.HIDDEN;
  }
}
