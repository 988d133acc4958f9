package io.weft.it.channels;

class TlsSocksContractTest extends ProxyContract {
  TlsSocksContractTest() {
    super(LoopbackProxy.Kind.DANTE, "tls/socks");
  }
}
