package io.weft.cli.forward;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Access;
import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.EarlyConnection;
import io.weft.EarlyConnection.Answer;
import io.weft.Listener;
import io.weft.Node;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Connections that are proposed on a shared link, with their first bytes. */
class EarlyDataTest extends ForwardFixture {
  private static final String STACK = "mux/resume/tls/tcp";
  private static final ConnectOptions OPTIONS = ConnectOptions.DEFAULTS.withWait(Duration.ZERO);

  /** Runs the race that later connections repeat. */
  private static void connectOnce(Node from, Listener to) throws IOException {
    from.connect("web", "80").close();
    to.accept().close();
  }

  private static EarlyConnection sendEarly(Node from, String text) throws IOException {
    EarlyConnection early = from.connectEarly("web", "80", OPTIONS).orElseThrow();
    early.connection().outputStream().write(text.getBytes(UTF_8));
    return early;
  }

  private static String readAll(Connection connection) throws IOException {
    return new String(connection.inputStream().readAllBytes(), UTF_8);
  }

  @Test
  void aWholeStreamIsWrittenBeforeThePeerAnswers() throws Exception {
    Node near = own(node("near").assembly(STACK).join());
    Semaphore answers = new Semaphore(1);
    Listener service =
        own(node("web").join())
            .ports()
            .listen(
                80,
                Access.DEFAULT,
                () -> {
                  answers.acquireUninterruptibly();
                  answers.release();
                  return true;
                });
    assertEquals(Optional.empty(), near.connectEarly("web", "80", OPTIONS));
    connectOnce(near, service);

    answers.acquire();
    EarlyConnection early = sendEarly(near, "request");
    early.connection().close();
    assertEquals(Answer.PENDING, early.answer());
    assertFalse(early.connection().delivered().isDone());
    answers.release();

    assertEquals("request", readAll(service.accept()));
    assertTrue(early.connection().delivered().get());
    assertEquals(Answer.ACCEPTED, early.answer());
  }

  @Test
  void aRefusalFailsTheConnectionAndIsNoLoss(@TempDir Path folder) throws Exception {
    Path audit = folder.resolve("audit");
    Node near = own(node("near").assembly(STACK).audit(audit).join());
    Node web = own(node("web").join());
    try (Listener open = web.listen("80")) {
      connectOnce(near, open);
    }
    Access other = new Access.Exec(new Access.Owners(List.of(), "--with"), Optional.of("b.local"));
    Listener closed = web.listen("80", other);

    // This handler holds up the link's reader, so that the refusal comes after the write.
    Semaphore written = new Semaphore(0);
    Listener gate = web.listen("gate");
    near.connect("web", "gate").close();
    gate.accept().close();
    gate.acceptWith(_ -> written.acquireUninterruptibly());
    assertTrue(near.connectEarly("web", "gate", OPTIONS).isPresent());

    EarlyConnection early;
    try {
      early = sendEarly(near, "request");
    } finally {
      written.release();
    }

    String reason = assertThrows(IOException.class, () -> readAll(early.connection())).getMessage();
    assertTrue(reason.contains("web.local says"), reason);
    assertEquals(Answer.REFUSED, early.answer());
    assertEquals(
        ConnectFailedException.Reason.REFUSED,
        assertThrows(ConnectFailedException.class, () -> near.connect("web", "80")).reason());
    assertThrows(IOException.class, () -> closed.accept(Duration.ofMillis(1)));
    near.close();
    assertEquals(
        1,
        Files.readAllLines(audit).stream()
            .filter(l -> l.contains("\"open\"") && !l.contains("gate"))
            .count());
    assertEquals(
        2,
        Files.readAllLines(audit).stream()
            .filter(l -> l.contains("\"fail\"") && l.contains("\"cause\":\"refused\""))
            .count());
  }

  @Test
  void closingTheNodeReportsARefusalThatTheWriterNeverSaw() throws Exception {
    Node near = own(node("near").assembly(STACK).join());
    AtomicBoolean refuses = new AtomicBoolean();
    Semaphore written = new Semaphore(0);
    BooleanSupplier available =
        () -> {
          if (refuses.get()) {
            written.acquireUninterruptibly();
            written.release();
          }
          return !refuses.get();
        };
    connectOnce(near, own(node("web").join()).ports().listen(80, Access.DEFAULT, available));
    refuses.set(true);

    sendEarly(near, "request").connection().close();
    written.release();

    String loss = assertThrows(IOException.class, near::close).getMessage();
    assertTrue(loss.contains("did not deliver"), loss);
  }

  @Test
  void aHandlerThatThrowsLosesOnlyItsOwnConnection() throws Exception {
    Node near = own(node("near").assembly(STACK).join());
    Listener service = own(node("web").join()).listen("80");
    Connection first = near.connect("web", "80");
    Connection accepted = service.accept();
    service.acceptWith(
        _ -> {
          throw new IllegalStateException("a fault in the handler");
        });

    Connection second = near.connectEarly("web", "80", OPTIONS).orElseThrow().connection();

    assertThrows(IOException.class, () -> readAll(second));
    accepted.outputStream().write('!');
    accepted.close();
    assertEquals("!", readAll(first));
  }

  @Test
  void aBlockingConnectReportsThatTheServiceHasGone() throws Exception {
    Node near = own(node("near").assembly(STACK).join());
    try (Listener service = own(node("web").join()).listen("80")) {
      connectOnce(near, service);
    }

    assertEquals(
        ConnectFailedException.Reason.NO_SUCH_SERVICE,
        assertThrows(ConnectFailedException.class, () -> near.connect("web", "80", OPTIONS))
            .reason());
  }

  @Test
  void signalsStayOffALinkThatIsNotEncrypted() throws Exception {
    Node near = own(node("near").assembly("mux/tcp").join());
    connectOnce(near, own(node("web").join()).listen("80"));

    assertEquals(Optional.empty(), near.connectEarly("web", "80", OPTIONS));
  }

  @Test
  void aForwardSendsARefusedRequestAgainAndOnlyOnce() throws Exception {
    AtomicBoolean refuseOne = new AtomicBoolean();
    AtomicInteger refusals = new AtomicInteger();
    Semaphore written = new Semaphore(0);
    Listener service =
        own(node("web").join())
            .ports()
            .listen(
                80,
                Access.DEFAULT,
                () -> {
                  if (!refuseOne.getAndSet(false)) {
                    return true;
                  }
                  written.acquireUninterruptibly();
                  refusals.incrementAndGet();
                  return false;
                });
    SocketAddress local = forward(node("near").assembly(STACK), "0", LONG_WAIT).address();
    call(local);
    service.accept();
    refuseOne.set(true);

    Socket client = call(local);
    client.getOutputStream().write("request".getBytes(UTF_8));
    client.shutdownOutput();
    // The kernel counts the end as a byte until it has been read.
    await("the forward has read the request", () -> unreadBytes(client) <= 1);
    written.release();

    try (Connection second = service.accept()) {
      assertEquals("request", readAll(second));
      second.outputStream().write('!');
    }
    assertEquals("!", new String(client.getInputStream().readAllBytes(), UTF_8));
    assertEquals(1, refusals.get());
  }

  /** Returns what waits at the other end of a client, or 0 where the system does not tell. */
  private static long unreadBytes(Socket client) {
    String ends =
        String.format(Locale.ROOT, ":%04X 0100007F:%04X ", client.getPort(), client.getLocalPort());
    try {
      return Files.readAllLines(Path.of("/proc/net/tcp")).stream()
          .filter(line -> line.contains(ends))
          .mapToLong(line -> Long.parseLong(line.strip().split("[ :]+", -1)[7], 16))
          .sum();
    } catch (IOException noProc) {
      return 0;
    }
  }
}
