package io.weft.runtime.signal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.spi.Setup;
import io.weft.support.wire.FieldWriter;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * The keys of one control channel. They encrypt its handshake's signals, and derive layers'
 * secrets.
 */
public final class SessionKeys {
  private static final int KEY_BYTES = 32;
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BITS = 128;

  private final boolean caller;
  private final boolean oneProcess;
  private final SecretKeySpec sealKey;
  private final SecretKeySpec unsealKey;

  // Guarded by this.
  private final Mac secrets;
  private long sealed;
  private long unsealed;

  private SessionKeys(byte[] material, boolean caller, boolean oneProcess) {
    this.caller = caller;
    this.oneProcess = oneProcess;
    this.sealKey = new SecretKeySpec(material, caller ? 0 : KEY_BYTES, KEY_BYTES, "AES");
    this.unsealKey = new SecretKeySpec(material, caller ? KEY_BYTES : 0, KEY_BYTES, "AES");
    this.secrets = hmac(Arrays.copyOfRange(material, 2 * KEY_BYTES, 3 * KEY_BYTES));
  }

  /**
   * Derives the keys from an agreed secret and all that both ends signed.
   *
   * @param caller whether this end sent the hello
   */
  public static SessionKeys derive(byte[] shared, byte[] transcript, boolean caller)
      throws GeneralSecurityException {
    HKDFParameterSpec spec =
        HKDFParameterSpec.ofExtract()
            .addSalt(transcript)
            .addIKM(shared)
            .thenExpand("weft control 1".getBytes(UTF_8), 3 * KEY_BYTES);
    return new SessionKeys(KDF.getInstance("HKDF-SHA256").deriveData(spec), caller, false);
  }

  /** Returns keys for a node's connections to itself. */
  public static SessionKeys forSelf() {
    byte[] material = new byte[3 * KEY_BYTES];
    new SecureRandom().nextBytes(material);
    return new SessionKeys(material, true, true);
  }

  public static Mac hmac(byte[] key) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      return mac;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java lacks HMAC-SHA256", e);
    }
  }

  /** Returns the value behind {@link Setup#secret}. Each end numbers its own negotiations. */
  public synchronized byte[] secret(
      long negotiation, boolean initiator, String layerId, String label) {
    boolean callerInitiated = oneProcess || caller == initiator;
    return secrets.doFinal(
        new FieldWriter(callerInitiated ? 1 : 2)
            .number(1, negotiation)
            .text(2, layerId)
            .text(3, label)
            .toBytes());
  }

  /** Encrypts the next message. The caller sends messages in the order in which it seals them. */
  public synchronized byte[] seal(byte[] message) {
    try {
      return crypt(Cipher.ENCRYPT_MODE, sealKey, sealed++, message);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java lacks AES-GCM", e);
    }
  }

  /** Decrypts the next message, which fails if one was altered, dropped, repeated or reordered. */
  public synchronized byte[] unseal(byte[] message) throws GeneralSecurityException {
    return crypt(Cipher.DECRYPT_MODE, unsealKey, unsealed++, message);
  }

  private static byte[] crypt(int mode, SecretKeySpec key, long count, byte[] message)
      throws GeneralSecurityException {
    byte[] nonce = ByteBuffer.allocate(NONCE_BYTES).putLong(count).array();
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(mode, key, new GCMParameterSpec(TAG_BITS, nonce));
    return cipher.doFinal(message);
  }
}
