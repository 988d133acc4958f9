package io.weft.internal.ssh;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.LoginRefusedException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import org.junit.jupiter.api.Test;

class SshOutputTest {
  private static final String CLOSED = "Connection closed by 192.0.2.1 port 22";
  private static final String TRIED = "debug1: Next authentication method: publickey";
  private static final String JUMPED =
      "Authenticated to jump ([192.0.2.1]:22) using \"publickey\".";

  private static SshOutput output(String... records) {
    return new SshOutput(String.join("\r\n", records) + "\r\n");
  }

  private static Class<?> failure(String... records) {
    return SshErrors.ofLogin("login", Optional.empty(), output(records)).getClass();
  }

  @Test
  void aConnectionThatClosesIsARefusalOnlyAfterAnAttemptToAuthenticateThere() {
    String early = "kex_exchange_identification: Connection closed by remote host";
    assertEquals(ConnectException.class, failure(early, CLOSED));
    assertEquals(ConnectException.class, failure(CLOSED));
    assertEquals(ConnectException.class, failure(TRIED, JUMPED, early));
    assertEquals(LoginRefusedException.class, failure(TRIED, CLOSED));
    assertEquals(LoginRefusedException.class, failure(TRIED, JUMPED, TRIED, CLOSED));
  }

  @Test
  void aJumpHostThatIsDownIsNotDialledAgainAtOnce() {
    String[] records = {
      "ssh: connect to host jump port 22: Connection refused",
      "kex_exchange_identification: Connection closed by remote host"
    };
    assertFalse(SshErrors.wasDropped(output(records)));
    assertEquals(ConnectException.class, failure(records));
  }

  @Test
  void theFirstHopIsTheLastAddressThatWasTried() {
    SshOutput output =
        output(
            "debug1: Connecting to jump [2001:db8::1] port 22.",
            "debug1: connect to address 2001:db8::1 port 22: Network is unreachable",
            "debug1: Connecting to jump [192.0.2.1] port 22.");
    assertEquals(Optional.of(InetAddress.ofLiteral("192.0.2.1")), output.firstHop());
    assertTrue(output("debug1: Executing proxy command: nc").firstHop().isEmpty());
  }

  @Property(seed = "1", tries = 200)
  void aDebugRecordIsNeverAMessage(@ForAll @Chars({'a', ' ', '\n', ':'}) String record) {
    assertEquals(
        List.of("Welcome", CLOSED),
        output("debug1: " + record, "Welcome\ndebug2: " + record, JUMPED, CLOSED).messages());
  }
}
