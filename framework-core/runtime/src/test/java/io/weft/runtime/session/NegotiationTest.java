package io.weft.runtime.session;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.runtime.peer.PeerLocation;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class NegotiationTest extends OnTwoSessions {
  @Test
  void aStackIsProposedOpenedAtBothEndsAndCommitted() throws Exception {
    start("first");
    Connection connection = connect();

    assertEquals(List.of("Propose", "LayerMessage", "Commit"), fromCaller.types());
    assertEquals(List.of("LayerMessage", "Ready"), fromServer.types());
    assertCarries("first", connection);
  }

  @Test
  void anUnknownServiceEndsTheRaceAtItsFirstCandidate() throws Exception {
    start("first second", "first second", PeerLocation.self());

    SetupException failure = assertThrows(SetupException.class, () -> connect("absent"));

    assertEquals(SetupException.Kind.NO_SERVICE, failure.kind);
    assertEquals("server.lyon says: nothing listens on absent", failure.reason());
    assertEquals(List.of(SERVICE), failure.offered);
    assertEquals(0, second.attempts.get());
  }

  @Test
  void theAcceptorsAlternativeIsTriedIfTheCallersRulesAcceptIt() throws Exception {
    start("first auto", "second", PeerLocation.self());

    assertCarries("second", connect());
  }

  @Test
  void anAlternativeThatTheCallersRulesExcludeIsNotTried() throws Exception {
    start("first", "second", PeerLocation.self());

    String message = assertThrows(ConnectFailedException.class, this::connect).getMessage();

    assertTrue(message.contains("does not accept first"), message);
    assertEquals(0, second.attempts.get());
  }

  @Test
  void aWithdrawnCandidateIsAbortedAtTheAcceptorToo() throws Exception {
    start("first second");
    second.hang();
    first.hang();
    Future<Connection> connecting = connectAsync();
    FakeClock.until(() -> first.attempts.get() + second.attempts.get() == 2);

    first.work();

    assertCarries("first", connecting.get());
    assertTrue(fromCaller.types().contains("Abort"));
    FakeClock.until(() -> !toCaller.isNegotiatingOn(fromServer));
  }

  @Test
  void losingTheControlChannelFailsOnlyTheStacksThatAreOpening() throws Exception {
    start("first");
    Connection open = connect();
    Connection accepted = listener.accept();
    first.hang();
    Future<Connection> opening = connectAsync();
    FakeClock.until(() -> first.attempts.get() == 2);

    toServer.detach(fromCaller, new SetupException(SetupException.Kind.CHANNEL_LOST, "cut"));

    Throwable failure = assertThrows(ExecutionException.class, opening::get).getCause();
    assertTrue(SetupException.is(failure, SetupException.Kind.CHANNEL_LOST), failure::toString);
    open.outputStream().write(7);
    assertEquals(7, accepted.inputStream().read());
  }

  @Test
  void aPathForAnUnknownStackIsRefused() throws Exception {
    start("mover/first");

    toCaller.receive(
        fromServer,
        new Signal.Propose(1, SERVICE, "mover/first", 1, 99, "", List.of("1"), null, 0));

    Signal.Abort abort = assertInstanceOf(Signal.Abort.class, fromServer.sent.getFirst());
    assertEquals(SetupException.Kind.GONE, abort.reason().kind);
  }
}
