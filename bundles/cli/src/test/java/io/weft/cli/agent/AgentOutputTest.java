package io.weft.cli.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an agent writes: its log, its words for paths, and its messages. */
class AgentOutputTest {
  @Test
  void theLogKeepsTheLatestLinesWithinItsBound(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("state/agent.log");
    PrintStream log = new PrintStream(new AgentLog(file), true, UTF_8);
    for (int i = 0; i < 400; i++) {
      log.println(i + " " + "x".repeat(2 * AgentLog.MAX_LINE_BYTES));
    }

    try (Stream<Path> files = Files.list(folder.resolve("state"))) {
      assertEquals(2, files.filter(f -> f.toFile().length() <= AgentLog.MAX_FILE_BYTES).count());
    }
    assertTrue(Files.readAllLines(file).getLast().matches("\\S+Z 399 x+"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mux/resume/tls/splice | tls/tcp | direct, encrypted
          tcp | tls/tcp | direct, not encrypted
          resume/parallel:lanes=1/tls/ssh | tls/ssh | through SSH, encrypted
          tls/socks | tls/socks | through a SOCKS proxy, encrypted
          tls/relay | tls/tcp | relayed by the rendezvous, encrypted
          tls/relay | tls/ssh | relayed by the rendezvous through SSH, encrypted
          ucx:via=fabric | tls/tcp | over the fabric, not encrypted
          shm | tls/tcp | on this host
          """)
  void aPathIsDescribedInPlainWords(String assembly, String bootstrap, String words) {
    assertEquals(words, AgentStatus.describe(assembly, bootstrap));
  }

  @Property(seed = "1", tries = 200)
  void variablesArriveAsTheyWere(@ForAll @Size(max = 5) Map<@AlphaChars String, String> variables)
      throws IOException {
    FieldWriter message = AgentProtocol.putVariables(new FieldWriter(1), variables);

    assertEquals(variables, AgentProtocol.variables(Fields.parse(message.toBytes())));
  }
}
