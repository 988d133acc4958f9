package io.weft.it.channels;

class RelayBehindHttpProxyContractTest extends ProxyContract {
  RelayBehindHttpProxyContractTest() {
    super(LoopbackProxy.Kind.TINYPROXY, "tls/relay");
  }
}
