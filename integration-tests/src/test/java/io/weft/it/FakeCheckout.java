package io.weft.it;

import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The real {@code ./weft} in a folder with one source file. Its Maven copies that file to a jar,
 * and its java prints its path, its arguments and its input. It sees no JDK of this machine, and
 * only the {@link BsdTools}.
 */
final class FakeCheckout {
  final Path script;
  final Path bin;
  final Map<String, String> variables = new HashMap<>();

  private final Path folder;
  private final Path source;
  private final Path calls;

  FakeCheckout(Path folder) throws IOException {
    this.folder = folder;
    Path root = folder.resolve("my checkout");
    script = root.resolve("weft");
    source = root.resolve("bundles/cli/src/main/Source.java");
    bin = BsdTools.install(folder.resolve("bin"));
    calls = Files.createFile(folder.resolve("calls"));

    Files.createDirectories(source.getParent());
    Files.writeString(source, "first");
    Files.createDirectories(root.resolve("scripts/lib"));
    for (String file :
        List.of(
            "weft",
            "scripts/lib/tools.sh",
            "scripts/lib/build.sh",
            "scripts/lib/jvm.sh",
            "scripts/lib/cipher.args")) {
      Files.copy(Path.of(System.getProperty("weft.checkout"), file), root.resolve(file));
    }
    Files.writeString(
        root.resolve("scripts/lib/tools.sh"), "jdk_folders=(\"$HOME/usual\")\n", APPEND);
    Files.createSymbolicLink(bin.resolve("date"), Path.of(BsdTools.locate("date")));
    // The pauses stand for the time that a JVM takes, which separates the files' dates.
    program(
        bin.resolve("mvn"),
        """
        echo "mvn $*" >>"$CALLS"
        cat >/dev/null
        sleep 0.05
        target=$HOME/my\\ checkout/bundles/cli/target
        mkdir -p "$target/class-paths"
        cp "$target/../src/main/Source.java" "$target/weft-cli-1.jar"
        mkdir -p "$target/native"
        echo shim >"$target/native/libweft-shim.so"
        echo library >"$HOME/library.jar"
        printf %s "$HOME/library.jar" >"$target/class-paths/$(date -u +%Y%m%d%H%M%S%3N)"
        sleep 0.05
        """);
    variables.putAll(
        Map.of("PATH", bin.toString(), "HOME", folder.toString(), "CALLS", calls.toString()));
  }

  Path jdk(String name, String version) throws IOException {
    Path home = folder.resolve(name);
    Files.createDirectories(home.resolve("bin"));
    Files.writeString(
        home.resolve("release"),
        "JAVA_VERSION_DATE=\"2025-09-16\"\nJAVA_VERSION=\"" + version + "\"");
    program(home.resolve("bin/javac"), "exit 1");
    program(
        home.resolve("bin/java"),
        """
        case $* in *io.weft.cli.Training*) echo training >>"$CALLS"; echo noise; exit 1 ;; esac
        printf '%s\\n' "$0" "$@"
        cat
        exit 0
        """);
    return home;
  }

  void program(Path file, String body) throws IOException {
    BsdTools.write(file, body);
  }

  void edit(String content) throws IOException {
    Files.writeString(source, content);
  }

  /** Counts the calls of fake programs that match. */
  long calls(String regex) throws IOException {
    return Files.readAllLines(calls).stream().filter(line -> line.matches(regex)).count();
  }

  WeftProcess start(Path program, String... args) throws IOException {
    List<String> command = new ArrayList<>(List.of(program.toString()));
    command.addAll(List.of(args));
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().clear();
    builder.environment().putAll(variables);
    return new WeftProcess(builder);
  }

  WeftProcess run(int status, String... args) throws IOException, InterruptedException {
    try (WeftProcess process = start(script, args)) {
      return process.endInput().assertExit(status);
    }
  }
}
