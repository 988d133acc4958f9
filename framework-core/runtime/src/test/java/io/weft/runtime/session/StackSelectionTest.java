package io.weft.runtime.session;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Attempt;
import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.runtime.peer.PeerLocation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class StackSelectionTest extends OnTwoSessions {
  private static final Duration STAGGER = Duration.ofSeconds(1);
  private static final Duration GRACE = Duration.ofMillis(100);

  @Test
  void aNearPeersSecondCandidateStartsOnlyAfterASecond() throws Exception {
    start("first second", "first second", PeerLocation.self());
    first.hang();
    second.hang();
    Future<Connection> connecting = connectAsync();

    clock.awaitTimer(STAGGER);
    assertEquals(0, second.attempts.get());
    clock.advance(STAGGER);
    FakeClock.until(() -> second.attempts.get() == 1);

    first.work();
    assertCarries("first", connecting.get());
  }

  @Test
  void aFailureStartsTheNextCandidateWithNoDelay() throws Exception {
    start("first second", "first second", PeerLocation.self());
    first.fail();

    Connection connection = connect();

    assertCarries("second", connection);
    assertEquals("unreachable", connection.losers().getFirst().reason());
  }

  @Test
  void aPreferredCandidateWinsWithinTheGracePeriod() throws Exception {
    start("first second");
    first.hang();
    Future<Connection> connecting = connectAsync();

    clock.awaitTimer(GRACE);
    first.work();

    assertCarries("first", connecting.get());
  }

  @Test
  void aLatePreferredCandidateServesTheNextConnection() throws Exception {
    start("first second");
    first.hang();
    Future<Connection> connecting = connectAsync();
    clock.fireTimer(GRACE);
    assertCarries("second", connecting.get());

    first.work();

    assertEquals("first", connecting.get().settled().get().assembly());
    assertCarries("first", connect());
  }

  @Test
  void aSilentCandidateIsSkippedForAMinute() throws Exception {
    start("first second");
    first.hang();
    Future<Connection> connecting = connectAsync();
    clock.fireTimer(GRACE);
    clock.fireTimer(Duration.ofSeconds(4).minus(GRACE));
    assertEquals("second", connecting.get().settled().get().assembly());
    assertCarries("second", connecting.get());
    first.work();

    clock.advance(Duration.ofSeconds(59));
    assertCarries("second", connect());
    clock.advance(Duration.ofSeconds(1));
    assertCarries("first", connect());
  }

  @Test
  void theErrorListsEveryCandidate() throws Exception {
    start("first second");
    first.fail();
    second.fail();

    ConnectFailedException failure = assertThrows(ConnectFailedException.class, this::connect);

    assertEquals(
        List.of("first", "second"), failure.attempts().stream().map(Attempt::assembly).toList());
  }
}
