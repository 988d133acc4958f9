package io.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A command that takes its arguments without the parser gets what the parser would give it. */
class PlainArgumentsTest {
  private static List<?> settings(Subcommand command) {
    return switch (command) {
      case ExecCommand exec ->
          List.of(
              exec.words,
              exec.terminal.length > 0,
              exec.noTerminal,
              exec.noInput,
              exec.onlyCheck,
              exec.user,
              exec.sshOptions);
      case MpirunCommand mpirun -> List.of(String.valueOf(mpirun.count), mpirun.program.javaArgs);
      case SendCommand send -> send.words;
      case PingCommand ping -> ping.peers;
      default -> throw new AssertionError(command);
    };
  }

  @ParameterizedTest
  @CsvSource({
    "exec far ls -l, true",
    "exec -l me -o SendEnv=A -x -o B -p 22 -n far -- ls -t, true",
    "exec -t -t -G far, true",
    "exec -T -4 -6 -a -C -q far, true",
    "exec -n -lme far, false",
    "exec -n --verbose far, false",
    "exec -n -l -t far, false",
    "exec -n -l me, false",
    "exec -n -l, false",
    "mpirun -n 2 Main --job x, true",
    "mpirun -np 2 -cp app Main -n 3, true",
    "mpirun -n 2 -Xmx1g --job x Main, true",
    "mpirun -n 2 --job x Main, false",
    "mpirun -n 2 -h, false",
    "mpirun -n two Main, false",
    "send a b far, true",
    "send a far --json, false",
    "ping near far, true",
    "ping, false"
  })
  void theSettingsAreTheParsersOrUntouched(String line, boolean plain) {
    List<String> args = new ArrayList<>(List.of(line.split(" ")));
    Subcommand expected = Commands.take(new ArrayList<>(args));
    Subcommand command = Commands.take(args);
    if (plain) {
      expected.parser().parseArgs(args.toArray(String[]::new));
    }

    assertEquals(plain, command.takePlain(args));
    assertEquals(settings(expected), settings(command));
  }
}
