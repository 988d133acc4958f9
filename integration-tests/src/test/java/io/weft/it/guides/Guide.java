package io.weft.it.guides;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.WeftProcess;
import io.weft.lab.LabHost;
import io.weft.lab.LabUser;
import io.weft.sites.TwoSites;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Runs the {@code sh} blocks of a page in {@code docs/guides}, in order, on the hosts of a lab.
 *
 * <p>A block's first line says where, as in {@code # on the laptop}. Each host has one Bash, in its
 * home and with {@code weft} on its {@code PATH}, so variables and background jobs last from block
 * to block. A command that fails ends the test. The shells end with the lab.
 */
final class Guide {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```sh\n(.*?)^```$");
  private static final Pattern PLACE = Pattern.compile("# on (?:the )?([^,:\n]+)");

  private final Queue<String> blocks = new ArrayDeque<>();
  private final Map<String, LabHost> places;
  private final Map<LabHost, WeftProcess> shells = new HashMap<>();
  private final Shells starter;
  private int scripts;

  interface Shells {
    ProcessBuilder bashOn(LabHost host) throws IOException;
  }

  /**
   * Reads a page.
   *
   * @param places the hosts, by the words that follow "on" or "on the" up to a comma or colon
   */
  Guide(String page, Map<String, LabHost> places) throws IOException {
    this(page, places, Guide::rootShell);
  }

  /** Reads a page whose blocks plain users run, one on each host. */
  Guide(String page, TwoSites sites, Map<String, LabUser> users) throws IOException {
    this(
        page,
        users.keySet().stream()
            .collect(Collectors.toMap(place -> place, place -> users.get(place).host())),
        host ->
            sites.command(
                users.values().stream()
                    .filter(user -> user.host().equals(host))
                    .findAny()
                    .orElseThrow(),
                "bash"));
  }

  /** Reads a page whose shells the caller describes. */
  Guide(String page, Map<String, LabHost> places, Shells starter) throws IOException {
    this.places = places;
    this.starter = starter;
    String text = Files.readString(Path.of("../docs/guides", page));
    BLOCK.matcher(text).results().forEach(block -> blocks.add(block.group(1)));
  }

  /** Runs the next block, and returns what its host wrote to standard output meanwhile. */
  String next() throws IOException, InterruptedException {
    assertFalse(blocks.isEmpty(), "the guide has no further block");
    String block = blocks.remove();
    Matcher place = PLACE.matcher(block);
    assertTrue(
        place.lookingAt() && places.containsKey(place.group(1)),
        () -> "this block does not start with \"# on\" one of " + places.keySet() + ":\n" + block);
    return run(places.get(place.group(1)), block);
  }

  /** Runs what the guide leaves to its reader, as {@link #next} runs a block. */
  String run(LabHost host, String script) throws IOException, InterruptedException {
    WeftProcess shell = shell(host);
    String mark = "script-" + ++scripts;
    Path file = Files.writeString(host.temporaryFolder().resolve(mark), script);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
    int start = shell.out().length();
    // The script must not read the shell's own input.
    shell.type("mark=%s; source %s </dev/null; echo \"$mark: 0\"\n".formatted(mark, quote(file)));
    Matcher end = shell.awaitOut(mark + ": (\\w+)\n");
    assertEquals("0", end.group(1), () -> "on " + host + ":\n" + script + "\n" + shell);
    return shell.out().substring(start, end.start());
  }

  /** Returns a host's shell, to wait for what its background jobs print. */
  WeftProcess shell(LabHost host) throws IOException {
    WeftProcess shell = shells.get(host);
    if (shell == null) {
      shell = new WeftProcess(starter.bashOn(host));
      shell.type("set -e -o pipefail; trap 'echo \"$mark: failed\"' EXIT\n");
      shells.put(host, shell);
    }
    return shell;
  }

  private static ProcessBuilder rootShell(LabHost host) throws IOException {
    ProcessBuilder bash =
        host.command(
            WeftProcess.program(Map.of(), List.of("bash")).directory(host.home().toFile()));
    bash.environment().remove("XDG_CONFIG_HOME");
    bash.environment()
        .merge("PATH", installWeft(host), (old, bin) -> bin + File.pathSeparator + old);
    return bash;
  }

  /** Carries a file from one home to another, as the reader would by hand. */
  static void copy(LabHost from, String file, LabHost to) throws IOException {
    Files.copy(from.home().resolve(file), to.home().resolve(Path.of(file).getFileName()));
  }

  void assertFinished() {
    assertEquals(List.of(), List.copyOf(blocks), "blocks that were not run");
  }

  /** Returns a folder with a {@code weft} that runs from the test class path. */
  private static String installWeft(LabHost host) throws IOException {
    List<String> words = WeftProcess.command(Map.of()).command();
    words.addAll(
        1, List.of("-Djava.io.tmpdir=" + host.temporaryFolder(), "-Duser.home=" + host.home()));
    Path bin = Files.createDirectories(host.home().resolve("bin"));
    String command = words.stream().map(Guide::quote).collect(Collectors.joining(" "));
    Path weft = Files.writeString(bin.resolve("weft"), "#!/bin/sh\nexec " + command + " \"$@\"\n");
    Files.setPosixFilePermissions(weft, PosixFilePermissions.fromString("rwx------"));
    return bin.toString();
  }

  private static String quote(Object word) {
    return "'" + word.toString().replace("'", "'\\''") + "'";
  }
}
