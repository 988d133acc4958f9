package io.weft.cli.exec;

import static io.weft.cli.exec.ChildProcessTest.await;
import static io.weft.cli.exec.ChildProcessTest.runs;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import io.weft.cli.shell.PosixSignal;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.lifecycle.Threads;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The client and the server in one process, with real nodes and real commands. */
@Timeout(90)
@Tag("system")
class ExecTest {
  private static final int SESSIONS = 3;

  private static Grid grid;
  private static Node near;
  private static Node far;

  @TempDir Path folder;

  private final List<Connection> bulk = new CopyOnWriteArrayList<>();
  private RemoteCommand.BulkConnector bulkConnector =
      () -> {
        bulk.add(near.connect("far", ExecServer.BULK_SERVICE));
        return bulk.getLast();
      };
  private ExecServer server;

  /** Collects a stream, and tells whether it was closed. */
  private static class Sink implements WritableByteChannel {
    final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    volatile boolean closed;

    @Override
    public int write(ByteBuffer src) throws IOException {
      return Channels.newChannel(bytes).write(src);
    }

    @Override
    public boolean isOpen() {
      return !closed;
    }

    @Override
    public void close() {
      closed = true;
    }

    String awaitLine() throws Exception {
      await(() -> toString().contains("\n"));
      return toString().lines().findFirst().orElseThrow();
    }

    @Override
    public String toString() {
      return bytes.toString(UTF_8);
    }
  }

  /** A command that has been started. */
  private final class Call {
    final Connection connection = near.connect("far", ExecServer.SERVICE);
    final Sink out;
    final Sink err = new Sink();
    final ExecClient client;
    final FutureTask<Integer> status;

    Call(ExecRequest request, ReadableByteChannel in, Sink out) throws IOException {
      this.out = out;
      client = new ExecClient(connection, bulkConnector, in, out, err);
      client.start(request);
      status = new FutureTask<>(client::await);
      Thread.ofPlatform().daemon().start(status);
    }

    String failure() {
      return assertThrows(ExecutionException.class, status::get).getCause().getMessage();
    }

    long pid() throws Exception {
      return Long.parseLong(out.awaitLine());
    }
  }

  @BeforeAll
  static void startGrid() throws IOException {
    grid = Weft.localGrid();
    near = grid.join("near");
    far = grid.join("far");
  }

  @AfterAll
  static void stopGrid() throws IOException {
    grid.close();
  }

  @BeforeEach
  void serve() throws IOException {
    ChildEnvironment environment =
        ChildEnvironment.inherited().with(Map.of("SHELL", "/bin/sh", "WEFT_NAME", "far"));
    Optional<AuditLog> audit = Optional.of(AuditLog.open(folder.resolve("audit")));
    server =
        new ExecServer(
                far, ExecServer.access(""), environment, Optional.of(folder), audit, SESSIONS)
            .listen();
  }

  /**
   * A session that ends writes to the audit log, which would keep its folder from being removed.
   */
  @AfterEach
  void stopServing() throws Exception {
    server.close();
    await(() -> audited("exec").size() == audited("exit").size());
  }

  private List<String> audited(String event) throws IOException {
    return Files.readAllLines(folder.resolve("audit")).stream()
        .filter(line -> line.contains("\"event\":\"" + event + "\""))
        .toList();
  }

  private static ExecRequest request(String command, WindowSize window) {
    return new ExecRequest(command.getBytes(UTF_8), "", Map.of(), window, new byte[0]);
  }

  private static ReadableByteChannel input(byte[] bytes) {
    return Channels.newChannel(new ByteArrayInputStream(bytes));
  }

  private static byte[] random(int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(1).nextBytes(bytes);
    return bytes;
  }

  private Call call(String command, byte[] input) throws IOException {
    return new Call(request(command, null), input(input), new Sink());
  }

  private Call call(String command) throws IOException {
    return call(command, new byte[0]);
  }

  @Test
  void aCommandHasInputTwoOutputsAStatusAndALineInTheAuditLog() throws Exception {
    Call call =
        call(
            "cat; echo \"$WEFT_CALLER $PWD ${WEFT_NAME-unset}\" >&2; exit 3", "in".getBytes(UTF_8));

    assertEquals(3, call.status.get());
    assertEquals("in", call.out.toString());
    assertEquals("near.local " + folder + " unset\n", call.err.toString());
    assertEquals(List.of(), bulk);
    assertTrue(
        audited("exec").getFirst().matches(".*\"from\":\"near.local\".*\"command\":\"cat; .*"));
    await(() -> audited("exit").toString().contains("\"status\":3"));
  }

  @Test
  void longStreamsMoveToABulkConnectionInOrder() throws Exception {
    byte[] data = random(6 << 20);
    Pipe pipe = Pipe.open();
    Call call = new Call(request("cat", null), pipe.source(), new Sink());
    try (Pipe.SinkChannel in = pipe.sink()) {
      in.write(ByteBuffer.wrap(data));
      await(() -> !bulk.isEmpty());
      in.write(ByteBuffer.wrap(data));
    }

    assertEquals(0, call.status.get());
    assertArrayEquals(
        ByteBuffer.allocate(2 * data.length).put(data).put(data).array(),
        call.out.bytes.toByteArray());
  }

  @Test
  void aBrokenBulkConnectionIsAFailureAndNoEnd() throws Exception {
    Call call =
        new Call(
            request("yes", null),
            input(new byte[0]),
            new Sink() {
              @Override
              public int write(ByteBuffer src) {
                if (src.isDirect()) { // Only bulk bytes come in a direct buffer.
                  bulk.getFirst().abort();
                }
                return src.position(src.limit()).limit();
              }
            });

    assertTrue(call.failure().contains("lost the connection to far.local"));
    assertFalse(call.out.closed);
  }

  @Test
  void longStreamsStayWhereTheyAreIfNoBulkConnectionOpens() throws Exception {
    bulkConnector = () -> near.connect("far", "absent");
    byte[] data = random(5 << 20);
    Call call = call("tee /dev/stderr", data);

    assertEquals(0, call.status.get());
    assertArrayEquals(data, call.out.bytes.toByteArray());
    assertArrayEquals(data, call.err.bytes.toByteArray());
  }

  @Test
  void aSignalOvertakesInputThatIsNotReadAndOutputThatIsNotTaken() throws Exception {
    bulkConnector = () -> near.connect("far", "absent");
    CountDownLatch reading = new CountDownLatch(1);
    Sink stalled =
        new Sink() {
          @Override
          public int write(ByteBuffer src) throws IOException {
            try {
              reading.await();
            } catch (InterruptedException e) {
              throw Threads.interrupted();
            }
            return super.write(src);
          }
        };
    ByteArrayInputStream in = new ByteArrayInputStream(new byte[4 << 20]);
    String script =
        "trap 'echo caught >&2; exit 9' TERM; head -c 1048576 /dev/zero; echo full >&2; yes & wait";
    Call call = new Call(request(script, null), Channels.newChannel(in), stalled);
    call.err.awaitLine();
    await(() -> in.available() <= 3 << 20);

    call.client.signal(PosixSignal.TERM);

    await(() -> call.err.toString().contains("caught"));
    assertEquals(3 << 20, in.available());
    reading.countDown();
    assertEquals(9, call.status.get());
  }

  @Test
  void lostOutputIsNeverASuccessAndTheCommandGetsSigpipe() throws Exception {
    Sink closedPipe =
        new Sink() {
          @Override
          public int write(ByteBuffer src) throws IOException {
            throw new LocalStreamException("no reader", /* brokenPipe= */ true);
          }
        };

    assertEquals(
        "no reader", new Call(request("echo", null), input(new byte[0]), closedPipe).failure());
    assertEquals(141, new Call(request("yes", null), input(new byte[0]), closedPipe).status.get());
  }

  @Test
  void aLostCallersCommandIsHungUpWithItsChildrenAndSeesNoEndOfInput() throws Exception {
    Pipe pipe = Pipe.open();
    try (Pipe.SinkChannel _ = pipe.sink()) {
      Call call =
          new Call(
              request("bash -mc 'sleep 80 & echo $!'; cat && touch ended", null),
              pipe.source(),
              new Sink());
      long inAnotherGroup = call.pid();

      call.connection.abort();

      await(() -> !runs(inAnotherGroup) && audited("exit").toString().contains("\"status\":129"));
      assertFalse(Files.exists(folder.resolve("ended")));
    }
  }

  @Test
  void aCommandThatIsHungUpCanStillWriteWhileItCleansUp() throws Exception {
    Call call = call("trap 'sleep 0.1; echo bye; exit 4' HUP; echo; while :; do sleep 0.02; done");
    call.out.awaitLine();

    call.connection.abort();

    await(() -> audited("exit").size() == 1);
    assertTrue(audited("exit").getFirst().contains("\"status\":4"), audited("exit").toString());
  }

  @Test
  void aBackgroundChildKeepsTheCallerOnlyWhileItHoldsTheOutput() throws Exception {
    Call holding =
        call(
            "(while kill -0 $$ && ! grep -q ') Z' /proc/$$/stat; do sleep 0.01; done; echo late) &");
    Call detached = call("sleep 80 >/dev/null 2>&1 & echo $!");

    assertEquals(List.of(0, "late\n"), List.of(holding.status.get(), holding.out.toString()));
    assertEquals(0, detached.status.get());
    await(() -> audited("exit").size() == 2);
    assertTrue(runs(detached.pid()));
    ProcessHandle.of(detached.pid()).orElseThrow().destroyForcibly();
  }

  @Test
  void aTerminalControlsTheCommandAndFollowsTheWindow() throws Exception {
    Pipe keys = Pipe.open();
    try (Pipe.SinkChannel typed = keys.sink()) {
      String script =
          "trap 'stty size' WINCH; stty size </dev/tty >&2; while :; do sleep 0.02; done";
      Call call =
          new Call(request(script, new WindowSize(30, 100, 0, 0)), keys.source(), new Sink());
      assertEquals("30 100", call.out.awaitLine());

      call.client.resize(new WindowSize(40, 120, 0, 0));
      await(() -> call.out.toString().contains("40 120\r\n"));
      typed.write(ByteBuffer.wrap(new byte[] {3}));

      assertEquals(130, call.status.get());
    }
  }

  @Test
  void onATerminalTheInputEndsAndABackgroundChildDoesNotKeepTheCaller() throws Exception {
    ExecRequest request =
        request("trap '' HUP; wc -c >count; sleep 80 & echo $! >pid; seq 5000", WindowSize.DEFAULT);
    Call call = new Call(request, input("abc".getBytes(UTF_8)), new Sink());

    assertEquals(0, call.status.get());
    assertTrue(call.out.toString().endsWith("4999\r\n5000\r\n"));
    assertEquals("3\n", Files.readString(folder.resolve("count")));
    long pid = Long.parseLong(Files.readString(folder.resolve("pid")).strip());
    assertTrue(ProcessHandle.of(pid).orElseThrow().destroyForcibly());
  }

  @Test
  void aTicketHasAShareOfTheSessionsAndClosingKillsThemAll() throws Exception {
    List<Call> calls = new ArrayList<>();
    for (int i = 0; i < SESSIONS; i++) {
      calls.add(call("trap '' HUP; sleep 80 & echo $!; wait"));
      calls.getLast().pid();
    }
    assertTrue(call("true", new byte[2 << 20]).failure().contains("already runs 3 commands"));
    assertEquals(1, audited("refuse").size());

    server.close();

    for (Call call : calls) {
      assertTrue(call.failure().contains("lost the connection"));
      await(() -> !runs(call.pid()));
    }
  }

  @Test
  void aCommandForAnotherUserIsRefused() throws Exception {
    ExecRequest request =
        new ExecRequest("true".getBytes(UTF_8), "someone", Map.of(), null, new byte[0]);

    assertTrue(
        new Call(request, input(new byte[0]), new Sink()).failure().endsWith("not as someone"));
  }

  @Test
  void aCallerThatExceedsItsWindowIsDropped() throws Exception {
    try (Connection connection = near.connect("far", ExecServer.SERVICE)) {
      new ExecMessage(ExecMessage.Kind.START, 0, request("sleep 80", null).encode())
          .send(connection);
      for (int i = 0; i < 2; i++) {
        new ExecMessage(ExecMessage.Kind.DATA, 0, new byte[ExecMessage.WINDOW_BYTES])
            .offer(connection);
      }

      assertThrows(IOException.class, connection.inputStream()::readAllBytes);
      connection.abort();
    }
  }

  @Test
  void endedSessionsLeaveNoDescriptor() throws Exception {
    assertEquals(0, call("true").status.get());
    await(() -> audited("exit").size() == 1);
    long before = pipesAndTerminals();

    assertEquals(0, call("true").status.get());
    assertEquals(
        0,
        new Call(request("true", WindowSize.DEFAULT), input(new byte[0]), new Sink()).status.get());

    await(() -> audited("exit").size() == 3 && pipesAndTerminals() <= before);
  }

  private static long pipesAndTerminals() throws IOException {
    long count = 0;
    for (File link : new File("/proc/self/fd").listFiles()) {
      try {
        count +=
            Files.readSymbolicLink(link.toPath()).toString().matches("pipe:.*|/dev/pt.*") ? 1 : 0;
      } catch (NoSuchFileException closedMeanwhile) {
        // Such as the listing's own.
      }
    }
    return count;
  }
}
