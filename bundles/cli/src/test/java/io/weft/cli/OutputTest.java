package io.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.cli.shell.ConsoleLog;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.Units;
import io.weft.internal.text.Json;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class OutputTest {
  @Test
  void jsonIsOneLineOfAsciiWhateverItHolds() {
    Json json =
        new Json()
            .put("text", "a\"b\\c\n\033é")
            .put("none", null)
            .put("list", List.of(1, true, new Json().put("x", 1234567.89012)))
            .put("nan", Double.NaN);
    assertEquals(
        "{\"text\":\"a\\\"b\\\\c\\n\\u001b\\u00e9\",\"none\":null,"
            + "\"list\":[1,true,{\"x\":1234567.890}],\"nan\":null}",
        json.toString());
  }

  @Test
  void figuresHaveThreeDigitsAndTheNearestUnit() {
    assertEquals("0.123 us", Units.time(123.4));
    assertEquals("1.00 ms", Units.time(999_700));
    assertEquals("18.2 GB/s", Units.rate(18.24e9));
    assertEquals("0 B", Units.size(0));
  }

  @Test
  void aBarePathFromTheJdkGetsItsCause() {
    assertEquals("a: no such file or folder", Terminal.explain(new NoSuchFileException("a")));
  }

  @Test
  void everyCommandHasHelpWithAnExample() {
    Set<String> names = new Commands().parser().getSubcommands().keySet();
    assertTrue(names.containsAll(List.of("demo", "ping", "java")));
    for (String name : names) {
      String help =
          Commands.take(new ArrayList<>(List.of(name)))
              .parser()
              .getUsageMessage(CommandLine.Help.Ansi.OFF);
      assertTrue(help.startsWith("Usage: weft " + name + " "), help);
      assertTrue(help.matches("(?s).*Examples:.*weft " + name + "\\b.*"), help);
    }
  }

  @Test
  void loggingGoesToTheConsoleLog() {
    assertSame(ConsoleLog.class, System.LoggerFinder.getLoggerFinder().getClass());
  }
}
