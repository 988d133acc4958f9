package io.weft;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class NodeBuilderTest {
  @Test
  void codeOverridesTheEnvironment() throws Exception {
    NodeConfig config =
        new NodeBuilder(
                Map.of("WEFT_NAME", "env", "WEFT_WAIT", "30s", "WEFT_INTERFACES", "lo, ib*"))
            .name("code")
            .config();

    assertEquals(Optional.of("code"), config.name());
    assertEquals(Duration.ofSeconds(30), config.waitFor());
    assertEquals(List.of("lo", "ib*"), config.interfaces());
  }

  @Test
  void theTicketIsInTheConfigurationFolderUnlessSet() throws Exception {
    NodeConfig config = new NodeBuilder(Map.of("HOME", "/home/u", "WEFT_TICKET", "")).config();

    assertEquals("/home/u/.config/weft/ticket", config.ticket());
  }

  @Test
  void aBadVariableIsNamed() {
    NodeBuilder builder = new NodeBuilder(Map.of("WEFT_WAIT", "a while"));

    assertTrue(
        assertThrows(ConfigException.class, builder::config).getMessage().contains("WEFT_WAIT"));
  }
}
