package io.weft.cli.vnet;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Proves that two agents reach each other at two addresses with no NAT between them. Each end of a
 * TCP connection sends an HMAC of both ends' addresses, under a secret that came over Weft. A host
 * that merely has the same address, in another site or on a container bridge, cannot do so.
 *
 * <p>An instance is the listening side, which has a port on each address until it is closed.
 */
final class LanProbe implements Closeable {
  static final int TIMEOUT_MILLIS = 2000;

  private static final int SECRET_BYTES = 32;
  private static final String HMAC = "HmacSHA256";
  private static final byte CALLER = 1;
  private static final byte LISTENER = 2;

  /** Two addresses between which a probe has succeeded. */
  record Route(Inet4Address caller, Inet4Address listener) {}

  private final byte[] secret = new byte[SECRET_BYTES];
  private final List<ServerSocket> listeners = new ArrayList<>();
  private final Set<Route> proved = ConcurrentHashMap.newKeySet();

  /** Listens on those of the addresses that the host still has. */
  LanProbe(List<Inet4Address> addresses) {
    new SecureRandom().nextBytes(secret);
    for (Inet4Address address : addresses) {
      try {
        ServerSocket listener = new ServerSocket(0, 0, address);
        listeners.add(listener);
        Threads.startVirtual("weft-lan-probe", () -> serve(listener));
      } catch (IOException addressIsGone) {
        // The others may do.
      }
    }
  }

  DirectMessage.Offer offer() {
    return new DirectMessage.Offer(
        secret,
        listeners.stream().map(one -> TcpEndpoint.of(one.getLocalSocketAddress())).toList());
  }

  Set<Route> proved() {
    return Set.copyOf(proved);
  }

  private void serve(ServerSocket listener) {
    while (!listener.isClosed()) {
      try (Socket socket = listener.accept()) {
        TcpEndpoint caller = TcpEndpoint.of(socket.getRemoteSocketAddress());
        TcpEndpoint own = TcpEndpoint.of(socket.getLocalSocketAddress());
        expect(socket, proof(secret, CALLER, caller, own));
        proved.add(new Route(caller.address(), own.address()));
        socket.getOutputStream().write(proof(secret, LISTENER, caller, own));
      } catch (IOException strangerOrClosed) {
        // Only a proof counts.
      }
    }
  }

  /**
   * Probes one address of an offer.
   *
   * @param ownAddress whether this host has that address, which is then the source too
   */
  static Route dial(byte[] secret, TcpEndpoint listener, boolean ownAddress) throws IOException {
    if (secret.length != SECRET_BYTES) {
      throw new ProtocolException("the secret of the probe has " + secret.length + " bytes");
    }
    try (Socket socket = new Socket(Proxy.NO_PROXY)) {
      if (ownAddress) {
        socket.bind(new InetSocketAddress(listener.address(), 0));
      }
      socket.connect(listener.toSocketAddress(), TIMEOUT_MILLIS);
      TcpEndpoint own = TcpEndpoint.of(socket.getLocalSocketAddress());
      socket.getOutputStream().write(proof(secret, CALLER, own, listener));
      expect(socket, proof(secret, LISTENER, own, listener));
      return new Route(own.address(), listener.address());
    }
  }

  private static void expect(Socket socket, byte[] proof) throws IOException {
    socket.setSoTimeout(TIMEOUT_MILLIS);
    if (!MessageDigest.isEqual(proof, socket.getInputStream().readNBytes(proof.length))) {
      throw new ProtocolException("something else answered at " + socket.getRemoteSocketAddress());
    }
  }

  private static byte[] proof(
      byte[] secret, byte sender, TcpEndpoint caller, TcpEndpoint listener) {
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(new SecretKeySpec(secret, HMAC));
      mac.update(sender);
      mac.update(caller.toBytes());
      return mac.doFinal(listener.toBytes());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("the JDK lacks " + HMAC, e);
    }
  }

  @Override
  public void close() {
    listeners.forEach(Resources::closeQuietly);
  }
}
