package io.weft.launcher;

import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLContext;

/**
 * Initialises the JDK's elliptic-curve tables in the background while Felix starts. A node's first
 * TLS handshake would otherwise spend longer on that than Felix takes.
 */
final class CryptoWarmUp implements Runnable {
  private static final AtomicBoolean STARTED = new AtomicBoolean();

  private CryptoWarmUp() {}

  static void startOnce() {
    if (!STARTED.getAndSet(true)) {
      Thread.ofPlatform().daemon().name("weft-warm-up").start(new CryptoWarmUp());
    }
  }

  @Override
  public void run() {
    try {
      KeyPairGenerator curve = KeyPairGenerator.getInstance("EC");
      curve.initialize(256);
      Signature.getInstance("SHA256withECDSA").initSign(curve.generateKeyPair().getPrivate());
      KeyPairGenerator.getInstance("X25519").generateKeyPair();
      SSLContext.getInstance("TLSv1.3");
    } catch (GeneralSecurityException reportedByTheHandshake) {
      // Nothing depends on it.
    }
  }
}
