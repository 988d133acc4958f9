package io.weft.authority;

import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.spec.ECGenParameterSpec;

/** The kinds of key that an authority makes. */
public enum KeyType {
  /** The default. A JVM builds tables for it once, and then has the faster handshakes. */
  P256,

  /** It needs no tables, which saves a new JVM 80 ms of CPU. */
  ED25519;

  KeyPair generate(SecureRandom random) throws GeneralSecurityException {
    if (this == ED25519) {
      return KeyPairGenerator.getInstance("Ed25519").generateKeyPair();
    }
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"), random);
    return generator.generateKeyPair();
  }
}
