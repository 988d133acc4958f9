package io.weft.trust;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;

/** Creates and verifies signatures, with the algorithm that suits the key's type. */
public final class Signatures {
  /** Domain separation: a ticket's key also signs certificates and TLS handshakes. */
  private static final byte[] CONTEXT = "weft signature 1\0".getBytes(US_ASCII);

  private Signatures() {}

  /** Returns the JDK's name for the signature algorithm that goes with {@code key}. */
  public static String algorithm(Key key) throws NoSuchAlgorithmException {
    return switch (key.getAlgorithm()) {
      case "EC" -> "SHA256withECDSA";
      case "RSA" -> "SHA256withRSA";
      case "EdDSA", "Ed25519", "Ed448" -> "EdDSA";
      default ->
          throw new NoSuchAlgorithmException(
              "cannot sign with a key of type " + key.getAlgorithm() + ": use EC, RSA or EdDSA");
    };
  }

  /** Returns whether the two keys are a pair, at the cost of one signature and its check. */
  public static boolean arePair(PrivateKey secret, PublicKey known) {
    try {
      return verify(known, CONTEXT, sign(secret, CONTEXT));
    } catch (GeneralSecurityException unusableKey) {
      return false;
    }
  }

  /** Signs {@code data} so that {@link #verify} accepts it. */
  public static byte[] sign(PrivateKey key, byte[] data) throws GeneralSecurityException {
    Signature signer = Signature.getInstance(algorithm(key));
    signer.initSign(key);
    signer.update(CONTEXT);
    signer.update(data);
    return signer.sign();
  }

  /** Returns whether the holder of that key made the signature with {@link #sign}. */
  public static boolean verify(PublicKey key, byte[] data, byte[] signature) {
    try {
      Signature verifier = Signature.getInstance(algorithm(key));
      verifier.initVerify(key);
      verifier.update(CONTEXT);
      verifier.update(data);
      return verifier.verify(signature);
    } catch (GeneralSecurityException malformed) {
      return false;
    }
  }
}
