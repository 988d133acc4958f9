package io.weft.rendezvous.federation;

import io.weft.bootstrap.Bytes;
import io.weft.internal.codec.Sha256;
import io.weft.trust.Keyring;
import io.weft.trust.Signatures;
import io.weft.trust.Ticket;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.interfaces.EdECKey;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** A server's ephemeral keys, which sign its table and encrypt the reports of its nodes. */
public final class ServerKeys implements Directory.Signer {
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BITS = 128;

  private final Keyring keyring;
  private final SecureRandom random = new SecureRandom();
  private final KeyPair signing;
  private final KeyPair agreement;
  private final Map<Bytes, SecretKey> shared = new ConcurrentHashMap<>();

  /** Guarded by this. */
  private @Nullable ServerIdentity identity;

  public ServerKeys(Keyring keyring) {
    this.keyring = keyring;
    try {
      signing = signingKeys(keyring.ticket());
      agreement = KeyPairGenerator.getInstance("X25519").generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java lacks P-256 or X25519", e);
    }
  }

  /** P-256 is quicker to verify, but a server whose ticket does not use it skips its tables. */
  private static KeyPair signingKeys(Ticket ticket) throws GeneralSecurityException {
    if (ticket.key() instanceof EdECKey) {
      return KeyPairGenerator.getInstance("Ed25519").generateKeyPair();
    }
    KeyPairGenerator ec = KeyPairGenerator.getInstance("EC");
    ec.initialize(new ECGenParameterSpec("secp256r1"));
    return ec.generateKeyPair();
  }

  /** Decodes a public key of either type that {@link #signingKeys} makes. */
  static PublicKey decodeSigningKey(Bytes key) throws GeneralSecurityException {
    X509EncodedKeySpec encoded = new X509EncodedKeySpec(key.array());
    try {
      return KeyFactory.getInstance("EC").generatePublic(encoded);
    } catch (InvalidKeySpecException otherType) {
      return KeyFactory.getInstance("Ed25519").generatePublic(encoded);
    }
  }

  /** Returns the ID of the server that has this signing key. */
  static long idOf(Bytes signingKey) {
    return ByteBuffer.wrap(Sha256.create().digest(signingKey.array())).getLong();
  }

  @Override
  public long server() {
    return idOf(new Bytes(signing.getPublic().getEncoded()));
  }

  @Override
  public synchronized ServerIdentity identity() {
    Ticket ticket = keyring.ticket();
    if (identity == null || !ticket.credential().equals(identity.credential())) {
      Bytes signingKey = new Bytes(signing.getPublic().getEncoded());
      Bytes agreementKey = new Bytes(agreement.getPublic().getEncoded());
      long serial = identity == null ? 1 : identity.serial() + 1;
      List<Bytes> chain = RegistrationProof.chainOf(ticket.credential());
      byte[] statement = ServerIdentity.statement(signingKey, agreementKey, serial, chain);
      identity =
          new ServerIdentity(
              signingKey,
              agreementKey,
              serial,
              chain,
              new Bytes(ticket.sign(statement)),
              sign(statement),
              ticket.credential());
    }
    return identity;
  }

  @Override
  public Bytes sign(byte[] data) {
    try {
      return new Bytes(Signatures.sign(signing.getPrivate(), data));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("cannot sign with the server's own key", e);
    }
  }

  /** Encrypts for one server alone. The {@code context} is authenticated, and not included. */
  public byte[] encrypt(ServerIdentity to, byte[] context, byte[] plain)
      throws GeneralSecurityException {
    byte[] nonce = new byte[NONCE_BYTES];
    random.nextBytes(nonce);
    byte[] body = cipher(Cipher.ENCRYPT_MODE, to, nonce, context).doFinal(plain);
    return ByteBuffer.allocate(NONCE_BYTES + body.length).put(nonce).put(body).array();
  }

  public byte[] decrypt(ServerIdentity from, byte[] context, byte[] message)
      throws GeneralSecurityException {
    if (message.length < NONCE_BYTES + TAG_BITS / Byte.SIZE) {
      throw new GeneralSecurityException("it is cut short");
    }
    return cipher(Cipher.DECRYPT_MODE, from, Arrays.copyOf(message, NONCE_BYTES), context)
        .doFinal(message, NONCE_BYTES, message.length - NONCE_BYTES);
  }

  private Cipher cipher(int mode, ServerIdentity other, byte[] nonce, byte[] context)
      throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(mode, sharedWith(other.agreementKey()), new GCMParameterSpec(TAG_BITS, nonce));
    cipher.updateAAD(context);
    return cipher;
  }

  private SecretKey sharedWith(Bytes theirs) throws GeneralSecurityException {
    SecretKey key = shared.get(theirs);
    if (key == null) {
      KeyAgreement exchange = KeyAgreement.getInstance("X25519");
      exchange.init(agreement.getPrivate());
      exchange.doPhase(
          KeyFactory.getInstance("X25519").generatePublic(new X509EncodedKeySpec(theirs.array())),
          true);
      key = new SecretKeySpec(Sha256.create().digest(exchange.generateSecret()), "AES");
      if (shared.size() >= LinkStateDatabase.MAX_SERVERS) {
        shared.clear();
      }
      shared.put(theirs, key);
    }
    return key;
  }
}
