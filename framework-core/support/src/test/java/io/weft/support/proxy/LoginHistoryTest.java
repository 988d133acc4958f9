package io.weft.support.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConfigException;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class LoginHistoryTest {
  private final LoginHistory history = new LoginHistory();

  private void refuseFiveDestinations() {
    for (int port = 1; port <= 5; port++) {
      history.refused("denied:" + port, "no", false);
    }
  }

  @Test
  void aRefusedRequestConcernsItsDestination() throws ConfigException {
    history.refused("a:1", "no", false);

    assertEquals(Optional.empty(), history.check("b:1"));
    history.accepted("b:1");
    assertThrows(ConfigException.class, () -> history.check("a:1"));
  }

  @Test
  void aRefusalBeforeTheRequestConcernsAll() {
    history.refused("a:1", "no", true);

    assertThrows(ConfigException.class, () -> history.check("b:1"));
  }

  @Test
  void afterSeveralRefusalsTheLoginGoesOnlyWhereItWorkedUntilItWorksAgain() throws ConfigException {
    history.accepted("hub:1");
    refuseFiveDestinations();

    assertEquals(Optional.of("no"), history.check("new:1"));
    assertEquals(Optional.empty(), history.check("hub:1"));
    history.accepted("hub:1");
    assertEquals(Optional.empty(), history.check("new:1"));
  }

  @Test
  void anExpiredPasswordIsNotTriedOnEveryKnownDestination() throws ConfigException {
    history.accepted("a:1");
    history.accepted("b:1");
    refuseFiveDestinations();
    history.refused("a:1", "no", false);

    assertEquals(Optional.of("no"), history.check("b:1"));
  }
}
