package io.weft.it.channels;

class RelayBehindSocksContractTest extends ProxyContract {
  RelayBehindSocksContractTest() {
    super(LoopbackProxy.Kind.DANTE, "tls/relay");
  }
}
