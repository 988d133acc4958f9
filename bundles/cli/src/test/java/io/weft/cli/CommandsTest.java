package io.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CommandsTest {
  @Test
  void theNameIsTheFirstWordAfterTheFlagsThatMayLead() {
    assertEquals("rendezvous", Commands.nameIn(List.of("--verbose", "rendezvous")));
    assertEquals("ping", Commands.nameIn(List.of("ping", "rendezvous")));
    assertEquals("", Commands.nameIn(List.of("--verbose")));
  }

  @Test
  void onlyCommandsThatAlwaysJoinStartTheFrameworkEarly() {
    assertEquals(
        List.of("forward"),
        Stream.of("ping", "forward", "doctor", "java", "Ping", "")
            .filter(name -> Commands.is(Subcommand.Joining.class, name))
            .toList());
    assertTrue(Commands.is(Subcommand.Connecting.class, "ping"));
  }
}
