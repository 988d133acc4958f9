package io.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class CommandsTest {
  @Test
  void theNameIsTheFirstWordAfterTheFlagsThatMayLead() {
    assertEquals("rendezvous", Commands.nameIn(List.of("--verbose", "rendezvous")));
    assertEquals("ping", Commands.nameIn(List.of("ping", "rendezvous")));
    assertEquals("", Commands.nameIn(List.of("--verbose")));
  }
}
