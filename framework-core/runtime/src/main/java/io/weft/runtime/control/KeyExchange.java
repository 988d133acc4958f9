package io.weft.runtime.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.NodeName;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.peer.NetworkPosition;
import io.weft.runtime.peer.PeerCredentials;
import io.weft.runtime.signal.SessionKeys;
import io.weft.spi.Assembly;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.Trust;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.List;
import javax.crypto.KeyAgreement;
import org.jspecify.annotations.Nullable;

/**
 * One end of the authenticated key exchange for a control channel. Each end signs a greeting with
 * an ephemeral X25519 key, both names, its incarnation and the assemblies that it proposes. The
 * answer's signature also covers the hello.
 */
final class KeyExchange {
  private static final int VERSION = 2;

  // The fields of a greeting, whose type is the version.
  private static final int FROM = 1;
  private static final int TO = 2;
  private static final int INCARNATION = 3;
  private static final int KEY = 4;
  private static final int CERTIFICATE = 5;
  private static final int NAMESPACE = 6;
  private static final int ASSEMBLY = 7;
  private static final int GATEWAY = 8;
  private static final int SUCCESSION_PROOF = 9;
  private static final int POSITION = 20;

  /** Keeps these signatures apart from any other that the same key makes. */
  private static final byte[] CONTEXT = "weft greeting\0".getBytes(UTF_8);

  /** What a verified greeting says. */
  record Greeting(
      long incarnation,
      Credential credential,
      List<byte[]> successionProofs,
      PublicKey key,
      boolean sameNamespace,
      NetworkPosition position,
      List<String> assemblies,
      List<String> gateways) {}

  private final LocalNode local;
  private final Trust trust;
  private final NodeName peer;
  private final long handshakeId;
  private final KeyPair ephemeral;

  KeyExchange(LocalNode local, Trust trust, NodeName peer, long handshakeId)
      throws GeneralSecurityException {
    this.trust = trust;
    this.local = local;
    this.peer = peer;
    this.handshakeId = handshakeId;
    this.ephemeral = KeyPairGenerator.getInstance("X25519").generateKeyPair();
  }

  /** Makes this end's greeting: the hello, or the welcome that answers {@code hello}. */
  HandshakeMessage greet(
      @Nullable HandshakeMessage hello, List<Assembly> assemblies, NetworkPosition position) {
    byte[] key = ephemeral.getPublic().getEncoded();
    FieldWriter out =
        new FieldWriter(VERSION)
            .text(FROM, local.name().toString())
            .text(TO, peer.toString())
            .number(INCARNATION, local.incarnation())
            .bytes(KEY, key)
            .bytes(POSITION, position.encode())
            .bytes(NAMESPACE, NetworkNamespace.mark(key));
    Credential own = trust.ticket().credential();
    out.all(CERTIFICATE, own.encoded());
    out.all(SUCCESSION_PROOF, PeerCredentials.successionProofs(local, own));
    assemblies.forEach(assembly -> out.text(ASSEMBLY, assembly.toString()));
    local.site().gateways().forEach(gateway -> out.text(GATEWAY, gateway));
    byte[] body = out.toBytes();
    HandshakeMessage.Kind kind =
        hello == null ? HandshakeMessage.Kind.HELLO : HandshakeMessage.Kind.WELCOME;
    return new HandshakeMessage(
        kind, handshakeId, body, trust.ticket().sign(transcript(hello, body)));
  }

  /** Checks the peer's greeting: a hello, or the welcome that answers {@code hello}. */
  Greeting verify(@Nullable HandshakeMessage hello, HandshakeMessage greeting)
      throws GeneralSecurityException, ProtocolException {
    Fields in = Fields.parse(greeting.body());
    if (in.type() != VERSION) {
      throw new ProtocolException(
          "it has version " + in.type() + " of the control protocol; expected " + VERSION);
    }
    Credential credential = trust.verify(in.all(CERTIFICATE));
    if (!credential.signed(transcript(hello, greeting.body()), greeting.signature())) {
      throw new GeneralSecurityException("its greeting was altered on the way");
    }
    if (!in.nodeName(FROM).equals(peer) || !in.nodeName(TO).equals(local.name())) {
      throw new GeneralSecurityException(
          "its greeting is from " + in.nodeName(FROM) + " to " + in.nodeName(TO));
    }
    if (!credential.allows(peer)) {
      throw new GeneralSecurityException("its ticket does not allow that name");
    }
    return read(in, credential);
  }

  private static Greeting read(Fields in, Credential credential)
      throws GeneralSecurityException, ProtocolException {
    byte[] key = in.bytes(KEY);
    return new Greeting(
        in.number(INCARNATION),
        credential,
        in.all(SUCCESSION_PROOF).stream().limit(Keyring.FORMER_TICKETS).toList(),
        KeyFactory.getInstance("X25519").generatePublic(new X509EncodedKeySpec(key)),
        MessageDigest.isEqual(in.bytes(NAMESPACE), NetworkNamespace.mark(key)),
        NetworkPosition.decode(in.bytes(POSITION)),
        in.texts(ASSEMBLY),
        in.texts(GATEWAY));
  }

  SessionKeys agree(
      Greeting theirs, HandshakeMessage hello, HandshakeMessage welcome, boolean caller)
      throws GeneralSecurityException {
    KeyAgreement agreement = KeyAgreement.getInstance("X25519");
    agreement.init(ephemeral.getPrivate());
    agreement.doPhase(theirs.key(), true);
    return SessionKeys.derive(
        agreement.generateSecret(), transcript(hello, welcome.body()), caller);
  }

  private byte[] transcript(@Nullable HandshakeMessage hello, byte[] body) {
    byte[] before = hello == null ? new byte[0] : hello.body();
    return ByteBuffer.allocate(
            CONTEXT.length + Long.BYTES + Integer.BYTES + before.length + body.length)
        .put(CONTEXT)
        .putLong(handshakeId)
        .putInt(before.length)
        .put(before)
        .put(body)
        .array();
  }
}
