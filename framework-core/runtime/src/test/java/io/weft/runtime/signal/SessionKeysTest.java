package io.weft.runtime.signal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SessionKeysTest {
  private static final byte[] SHARED = new byte[32];
  private static final byte[] TRANSCRIPT = {1};

  private final SessionKeys caller = SessionKeys.derive(SHARED, TRANSCRIPT, true);
  private final SessionKeys callee = SessionKeys.derive(SHARED, TRANSCRIPT, false);

  SessionKeysTest() throws GeneralSecurityException {}

  @Test
  void aSealedMessageOpensOnceInOrderAndAtTheOtherEndOnly() throws Exception {
    byte[] first = caller.seal(new byte[] {7});

    assertThrows(GeneralSecurityException.class, () -> caller.unseal(first));
    assertArrayEquals(new byte[] {7}, callee.unseal(first));
    assertThrows(GeneralSecurityException.class, () -> callee.unseal(first));
  }

  @Test
  void bothEndsDeriveASecretThatNoOtherUseShares() throws Exception {
    byte[] secret = caller.secret(1, true, "", "tag");
    assertArrayEquals(secret, callee.secret(1, false, "", "tag"));

    Stream.of(
            caller.secret(2, true, "", "tag"),
            callee.secret(1, true, "", "tag"),
            caller.secret(1, true, "/0.0", "tag"),
            caller.secret(1, true, "", "proofs"),
            SessionKeys.derive(SHARED, new byte[] {2}, true).secret(1, true, "", "tag"))
        .forEach(other -> assertFalse(Arrays.equals(secret, other)));
  }
}
