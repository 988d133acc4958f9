package io.weft.bench;

import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManagerFactory;

/** A bare {@link SSLEngine} loop: many records per system call, and no copy of the plain text. */
final class SslEngineLoop implements Transport.Wire {
  static final String KEY_STORE = "keys.p12";

  /** The suite that Weft's nodes agree on. */
  private static final String CIPHER = "TLS_AES_128_GCM_SHA256";

  private static final String PASSWORD = "throwaway";
  private static final int RECORDS_PER_CALL = 16;

  private final SocketChannel socket;
  private final SSLEngine engine;
  private final int recordBytes;
  private final ByteBuffer sealedIn;
  private final ByteBuffer sealedOut;

  private SslEngineLoop(SocketChannel socket, SSLEngine engine) {
    this.socket = socket;
    this.engine = engine;
    recordBytes = engine.getSession().getPacketBufferSize();
    sealedIn = ByteBuffer.allocate(RECORDS_PER_CALL * recordBytes).flip();
    sealedOut = ByteBuffer.allocate(RECORDS_PER_CALL * recordBytes);
  }

  /** Returns the command that makes the one key that both ends trust. */
  static List<String> keytoolCommand(Path file) {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    return List.of(
        keytool,
        "-genkeypair",
        "-keyalg",
        "EC",
        "-dname",
        "CN=bench",
        "-storepass",
        PASSWORD,
        "-keystore",
        file.toString());
  }

  static SslEngineLoop open(SocketChannel socket, Path keyStore, boolean client)
      throws IOException {
    socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    SSLEngine engine = context(keyStore).createSSLEngine();
    engine.setUseClientMode(client);
    engine.setEnabledCipherSuites(new String[] {CIPHER});
    SslEngineLoop wire = new SslEngineLoop(socket, engine);
    wire.shakeHands();
    return wire;
  }

  private static SSLContext context(Path file) throws IOException {
    try {
      KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
      KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
      keys.init(store, PASSWORD.toCharArray());
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLSv1.3");
      context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot use " + file, e);
    }
  }

  private void shakeHands() throws IOException {
    engine.beginHandshake();
    for (HandshakeStatus step;
        (step = engine.getHandshakeStatus()) != HandshakeStatus.NOT_HANDSHAKING; ) {
      switch (step) {
        case NEED_TASK -> engine.getDelegatedTask().run();
        case NEED_WRAP -> {
          engine.wrap(ByteBuffer.allocate(0), sealedOut);
          flush();
        }
        default -> unwrap(ByteBuffer.allocate(recordBytes));
      }
    }
  }

  @Override
  public void send(ByteBuffer src) throws IOException {
    while (src.hasRemaining()) {
      if (engine.wrap(src, sealedOut).getStatus() != Status.OK) {
        throw new SSLException("cannot seal a record");
      }
      if (!src.hasRemaining() || sealedOut.remaining() < recordBytes) {
        flush();
      }
    }
  }

  private void flush() throws IOException {
    for (sealedOut.flip(); sealedOut.hasRemaining(); ) {
      socket.write(sealedOut);
    }
    sealedOut.clear();
  }

  /** Each {@code dst} is as long as what was sent, so a record never straddles two. */
  @Override
  public void receive(ByteBuffer dst) throws IOException {
    while (dst.hasRemaining()) {
      unwrap(dst);
    }
  }

  private void unwrap(ByteBuffer dst) throws IOException {
    Status status = engine.unwrap(sealedIn, dst).getStatus();
    if (status == Status.BUFFER_UNDERFLOW) {
      if (socket.read(sealedIn.compact()) < 0) {
        throw new EOFException("the other end has gone");
      }
      sealedIn.flip();
    } else if (status == Status.BUFFER_OVERFLOW) {
      // The engine wants room for more than a record holds, so the last one goes through a copy.
      ByteBuffer roomy = ByteBuffer.allocate(recordBytes);
      unwrap(roomy);
      dst.put(roomy.flip());
    } else if (status == Status.CLOSED) {
      throw new EOFException("the other end has closed");
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
