package io.weft.it.channels;

class TlsHttpProxyContractTest extends ProxyContract {
  TlsHttpProxyContractTest() {
    super(LoopbackProxy.Kind.TINYPROXY, "tls/http-proxy");
  }
}
