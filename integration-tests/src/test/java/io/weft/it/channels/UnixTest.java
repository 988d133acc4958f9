package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.Lab;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class UnixTest extends OnOpenGrid {
  @Test
  @NeedsRoot
  void aProcessOfAnotherUserIsRefusedWhicheverEndListens() throws Exception {
    Map<String, String> variables = grid.variables("b.lyon");
    Node a = grid.join("a.lyon");
    grid.own(new WeftProcess(asNobody(WeftProcess.command(variables, "node")))).awaitReady();

    assertFails(
        ConnectFailedException.Reason.NO_PATH,
        () -> ping(a, "b", "unix"),
        "different users, with the uids 0 and 65534");
    assertEquals("tls/tcp", ping(a, "b").assembly());

    ProcessBuilder caller =
        WeftProcess.command(grid.variables("c.lyon"), "ping", "a", "--assembly", "unix");
    WeftProcess result = grid.own(new WeftProcess(asNobody(caller))).assertExit(1);
    assertTrue(result.toString().contains("with the uids 65534 and 0"), result::toString);
  }

  /** It may still read every file, for the sake of the class path. */
  private static ProcessBuilder asNobody(ProcessBuilder command) {
    String setpriv =
        "setpriv --reuid=65534 --inh-caps=+dac_read_search --ambient-caps=+dac_read_search";
    command.command().addAll(0, List.of(setpriv.split(" ", -1)));
    return command;
  }

  @Test
  @NeedsRoot
  void aPeerInAnotherNamespaceIsNotAskedAndStartsNoBundle() throws Exception {
    try (Lab lab = Lab.open()) {
      LabGrid sites = new LabGrid(lab);
      Path classes = folder.resolve("classes");
      ProcessBuilder node =
          sites.weft(lab.site("lyon", SiteKind.OPEN).host("b"), "node", "--name", "b");
      // This variable counts after the command line, which turns logging off.
      node.environment().put("_JAVA_OPTIONS", "-Xlog:class+load:file=" + classes);
      grid.own(new WeftProcess(node)).awaitReady();
      ProcessBuilder explain =
          sites.weft(lab.site("oslo", SiteKind.OPEN).host("a"), "explain", "b.lyon");

      String out = grid.own(new WeftProcess(explain)).assertExit(0).out();

      assertTrue(out.matches("(?s).*\nunix +- +[^\n]*do not share a network namespace\n.*"), out);
      String loaded = Files.readString(classes);
      assertTrue(loaded.contains(" io.weft.component.tls."));
      for (String unused : List.of("io.weft.component.unix", "jnr", "com.github.luben")) {
        assertFalse(loaded.contains(" " + unused + "."), unused);
      }
    }
  }

  @Test
  void farMoreVirtualThreadsThanCarriersWaitToReadAndToWriteOnOneThread() throws Exception {
    int pairs = 2 * Runtime.getRuntime().availableProcessors() + 20;
    Node a = grid.join("a.lyon", "<rule use='unix'/>");
    Listener listener = grid.join("b.lyon").listen("idle");
    byte[] bulk = new byte[2 << 20];
    List<Connection> accepted = new ArrayList<>();
    List<Thread> waiters = new ArrayList<>();
    List<FutureTask<Integer>> calls = new ArrayList<>();
    for (int i = 0; i < pairs; i++) {
      Connection connection = a.connect("b", "idle");
      accepted.add(listener.accept());
      calls.add(new FutureTask<>(() -> connection.inputStream().read()));
      calls.add(new FutureTask<>(() -> connection.write(ByteBuffer.wrap(bulk))));
    }
    calls.forEach(call -> waiters.add(Thread.ofVirtual().start(call)));
    while (!waiters.stream().allMatch(thread -> thread.getState() == Thread.State.WAITING)) {
      Thread.sleep(10);
    }

    FutureTask<String> bystander = new FutureTask<>(() -> ping(a, "b").assembly());
    Thread.ofVirtual().start(bystander);
    assertEquals("unix", bystander.get());
    assertTrue(
        Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("weft-(unix|descriptors)"))
                .count()
            < pairs / 2);

    for (int i = 0; i < pairs; i++) {
      accepted.get(i).outputStream().write(i % 100);
      assertEquals(i % 100, calls.get(2 * i).get());
      accepted.get(i).inputStream().skipNBytes(bulk.length);
      assertEquals(bulk.length, calls.get(2 * i + 1).get());
    }
  }
}
