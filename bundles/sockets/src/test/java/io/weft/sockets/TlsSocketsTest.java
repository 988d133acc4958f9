package io.weft.sockets;

class TlsSocketsTest extends GridContract {
  TlsSocketsTest() {
    super("tls/tcp");
  }
}
