package io.weft.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a process that embeds Weft prints, loads and leaves behind. */
@Tag("system")
class LauncherProcessTest {
  @TempDir Path temp;
  @TempDir Path caches;
  private final List<Process> processes = new ArrayList<>();

  /** Starts Weft, and returns at the end of its input without closing it. */
  public static final class Guest {
    public static void main(String[] args) throws IOException {
      if (args.length == 1) {
        new FelixLauncher().launch(Path.of(args[0]));
      } else {
        Node node = Weft.builder().plugins(Path.of(args[0])).ticket(args[1]).join();
        try (Connection closed = node.connect("host", "closed")) {
          closed.outputStream().write(new byte[] {1, 2, 3});
        }
        node.connect("host", "open");
      }
      System.out.println("started");
      System.in.readAllBytes();
    }
  }

  @AfterEach
  void endProcesses() throws InterruptedException {
    for (Process process : processes) {
      process.destroyForcibly().waitFor();
    }
  }

  @Test
  void manyStartAtOncePrintNothingOfTheirOwnAndLeaveNothing() throws Exception {
    Jars.write(temp.resolve("plugins/broken.jar"), new byte[9]);
    Jars.write(temp.resolve("plugins/failing.jar"), Jars.bundle("f", "Bundle-Activator: no.Such"));
    for (int i = 0; i < 6; i++) {
      start(List.of()).getOutputStream().close();
    }
    for (Process process : processes) {
      assertEquals("started\n", new String(process.getInputStream().readAllBytes(), UTF_8));
      assertEquals(0, process.waitFor());
    }
    assertEquals(Set.of(), cacheFolders());
  }

  @Test
  void aLaterStartSweepsAKilledProcessAndSparesALiveOne() throws Exception {
    Process live = started(start(List.of()));
    Set<String> ofLive = cacheFolders();
    started(start(List.of())).destroyForcibly().waitFor();
    assertEquals(2, cacheFolders().size());

    Process later = started(start(List.of()));
    later.getOutputStream().close();
    later.waitFor();
    assertEquals(ofLive, cacheFolders());

    live.toHandle().destroy();
    live.waitFor();
    assertEquals(Set.of(), cacheFolders());
  }

  @Test
  void anExitDeliversWhatWasClosedAbortsTheRestAndNeededNoAuthority() throws Exception {
    Path loaded = temp.resolve("classes.log");
    try (Grid grid = Weft.localGrid()) {
      Node host = grid.join("host");
      Listener closed = host.listen("closed");
      Listener open = host.listen("open");
      Process guest =
          started(start(List.of("-Xlog:class+load:file=" + loaded), grid.ticket(Grid.SITE)));
      Connection delivered = closed.accept();
      Connection aborted = open.accept();

      guest.getOutputStream().close();

      assertEquals(0, guest.waitFor());
      assertArrayEquals(new byte[] {1, 2, 3}, delivered.inputStream().readAllBytes());
      assertThrows(IOException.class, () -> aborted.inputStream().read());
    }
    String classes = Files.readString(loaded);
    assertTrue(classes.contains(" io.weft.runtime."));
    for (String unwanted : List.of("org.bouncycastle", "io.weft.rendezvous", "io.weft.authority")) {
      assertFalse(classes.contains(" " + unwanted + "."), unwanted + " was loaded");
    }
  }

  private Process start(List<String> options, String... args) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(args));
    arguments.addFirst(temp.resolve("plugins").toString());
    ProcessBuilder builder = Jvms.command(caches, options, Guest.class, arguments);
    processes.add(
        builder.redirectError(ProcessBuilder.Redirect.appendTo(errors().toFile())).start());
    return processes.getLast();
  }

  private Process started(Process process) throws IOException {
    assertEquals("started", process.inputReader(UTF_8).readLine(), Files.readString(errors()));
    return process;
  }

  private Path errors() {
    return temp.resolve("errors.log");
  }

  private Set<String> cacheFolders() {
    return new HashSet<>(List.of(caches.toFile().list()));
  }
}
