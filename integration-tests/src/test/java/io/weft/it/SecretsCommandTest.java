package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.Outputs.assertLacks;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Commands refuse secrets that other users could read, and never print one by mistake. */
class SecretsCommandTest {
  @AutoClose private final CommandGrid grid;
  @TempDir Path folder;

  SecretsCommandTest() throws Exception {
    grid = new CommandGrid();
  }

  private void assertRedacted(WeftProcess process) {
    for (int at = 0; at + 16 < grid.ticket.length(); at += 8) {
      assertLacks(process.out() + process.err(), grid.ticket.substring(at, at + 16));
    }
  }

  private Path file(String name, String text, String mode) throws Exception {
    Path file = Files.writeString(folder.resolve(name), text);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "nodes --ticket=@",
        "derive --ticket @",
        "rendezvous --ticket @ --listen 127.0.0.1:0",
        "revoke @ --grid grid",
        "ping a --site-file @ --verbose",
        "java @"
      })
  void aTicketAsAnArgumentIsRefusedWithTheFix(String line) throws Exception {
    String[] args =
        Stream.of(line.split(" ")).map(arg -> arg.replace("@", grid.ticket)).toArray(String[]::new);
    WeftProcess process = grid.run(2, args);
    assertHas(process.err(), "process list", "WEFT_TICKET");
    assertRedacted(process);
  }

  @ParameterizedTest
  @CsvSource({"2, ping a --verbose --wait", "2, check --json"})
  void aWrappedTicketThatLostItsStartIsRedacted(int status, String line) throws Exception {
    String fragment = grid.ticket.substring(300).replaceAll(".{30}", "$0\n");
    String[] args =
        Stream.concat(Stream.of(line.split(" ")), Stream.of(fragment)).toArray(String[]::new);
    WeftProcess process = grid.run(status, args);
    assertHas(process.out() + process.err(), "[redacted]");
    assertRedacted(process);
  }

  @ParameterizedTest
  @ValueSource(strings = {"WEFT_NAME", "WEFT_SITE_FILE", "WEFT_WAIT"})
  void aTicketInAnotherVariableIsRedacted(String variable) throws Exception {
    Map<String, String> variables = Map.of("WEFT_TICKET", grid.ticket, variable, grid.ticket);
    assertRedacted(WeftProcess.run(2, variables, "nodes", "--verbose"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"--http-token-file", "--http-token"})
  void aTokenInThePlaceOfItsFileIsNotRepeated(String option) throws Exception {
    String token = "0123456789abcdef0123456789abcdef";
    String err = grid.run(2, "node", "--verbose", "--http=0", option, token).err();
    assertHas(err, option);
    assertLacks(err, token);
  }

  @Test
  void filesThatOthersCanReadAreRefusedWithTheFix() throws Exception {
    Path ticket = file("my ticket", grid.ticket, "rw-r--r--");
    assertHas(grid.run(2, "nodes", "--ticket=" + ticket).err(), "chmod 600 '" + ticket + "'");
    Path token = file("token", "0123456789abcdef", "rw----r--");
    assertHas(
        grid.run(2, "node", "--http=0", "--http-token-file=" + token).err(), "chmod 600 " + token);
  }

  @Test
  void aTicketMayComeThroughAPipe() throws Exception {
    try (WeftProcess derive = WeftProcess.start(Map.of(), "derive", "--ticket=/dev/stdin")) {
      assertHas(derive.type(grid.ticket).endInput().assertExit(0).out(), "weft1.");
    }
  }

  @Test
  @NeedsRoot
  void rootsFileForAGroupAndAnotherUsersFileAreAccepted() throws Exception {
    Path foreign = Files.setAttribute(file("foreign", grid.ticket, "rw-r--r--"), "unix:uid", 4711);
    for (Path ticket : List.of(file("service", grid.ticket, "rw-r-----"), foreign)) {
      assertHas(grid.run(0, "derive", "--json", "--ticket=" + ticket).out(), "weft1.");
    }
  }

  @Test
  void aTicketThatCannotBeWrittenIsAFailure() throws Exception {
    ProcessBuilder derive = WeftProcess.command(grid.variables, "derive");
    try (WeftProcess process = new WeftProcess(derive.redirectOutput(new File("/dev/full")))) {
      assertHas(process.assertExit(1).err(), "cannot write to standard output");
      assertLacks(process.err(), "admits");
    }
  }
}
