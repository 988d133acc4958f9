package io.weft.it.grpc;

import static io.weft.it.grpc.Methods.bytes;
import static io.weft.it.grpc.Methods.text;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.Status;
import io.weft.grpc.GridPeer;
import io.weft.grpc.WeftGrpc;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What gRPC promises, on each kind of stack. */
@ParameterizedClass
@ValueSource(strings = {"shm", "tcp", "tls/tcp", "mux/resume/tls/tcp", "ucx:via=shm"})
class GrpcContractTest extends OnTwoNodes {
  private static final Metadata.Key<String> NOTE =
      Metadata.Key.of("note", Metadata.ASCII_STRING_MARSHALLER);
  private static final Metadata.Key<byte[]> BLOB =
      Metadata.Key.of("blob-bin", Metadata.BINARY_BYTE_MARSHALLER);

  private static final int WINDOW_BYTES = 64 * 1024;
  private static final int MESSAGE_BYTES = 16 * 1024;

  /** Several times what the window and gRPC's own buffer hold. */
  private static final int MAX_UNREAD_MESSAGES = 32;

  private final String assembly;
  private Server server;
  private ManagedChannel channel;

  GrpcContractTest(String assembly) {
    this.assembly = assembly;
  }

  @BeforeAll
  static void joinGrid() throws IOException {
    join(UnaryOperator.identity());
  }

  @BeforeEach
  void connect() throws IOException {
    server = start(WeftGrpc.server(serverNode, "calls").flowControlWindow(WINDOW_BYTES));
    channel = open(over(assembly));
    assertEquals("client.local " + assembly, who(channel));
  }

  @Test
  void allFourKindsOfCallWork() throws Exception {
    assertAllFourKindsWork(channel);
  }

  @Test
  void callsThatShareAConnectionKeepTheirOwnBytes() throws Exception {
    var sizes = new Random(7);
    Map<OpenCall, byte[]> calls = new LinkedHashMap<>();
    for (int i = 0; i < 40; i++) {
      byte[] message = Methods.random(i, sizes.nextInt(1 << sizes.nextInt(19)));
      calls.put(new OpenCall(channel, Methods.ECHO).sendAll(message), message);
    }
    for (var call : calls.entrySet()) {
      assertArrayEquals(call.getValue(), call.getKey().next());
    }
  }

  @Test
  void aDeadlineReachesTheServer() throws Exception {
    hold(CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.HOURS), new Metadata());
    long minutes = service.held.take().context.getDeadline().timeRemaining(TimeUnit.MINUTES);
    assertTrue(minutes > 50 && minutes <= 60, minutes + " minutes");
  }

  @Test
  void aDeadlineEndsTheCallAndNotTheChannel() throws Exception {
    hold(CallOptions.DEFAULT.withDeadlineAfter(30, TimeUnit.MILLISECONDS), new Metadata())
        .assertEnds(Status.Code.DEADLINE_EXCEEDED);
    assertEquals("client.local " + assembly, who(channel));
  }

  @Test
  void cancellingReachesTheServer() throws Exception {
    OpenCall client = new OpenCall(channel, Methods.HOLD);
    HeldCall held = service.held.take();
    client.call.cancel("no longer needed", null);
    held.cancelled.await();
    client.assertEnds(Status.Code.CANCELLED);
  }

  @Test
  void headersTrailersAndStatusArrive() throws Exception {
    byte[] blob = Methods.random(1, 3000);
    Metadata request = note("request");
    request.put(BLOB, blob);
    OpenCall client = hold(CallOptions.DEFAULT, request);
    HeldCall held = service.held.take();
    held.call.sendHeaders(note("header"));
    held.call.close(Status.NOT_FOUND.withDescription("pas là"), note("trailer"));

    assertEquals("request", held.headers.get(NOTE));
    assertArrayEquals(blob, held.headers.get(BLOB));
    assertEquals("server.local", held.call.getAuthority());
    Status status = client.end();
    assertEquals(Status.Code.NOT_FOUND, status.getCode());
    assertEquals("pas là", status.getDescription());
    assertEquals("header", client.headers.get().get(NOTE));
    assertEquals("trailer", client.trailers.get().get(NOTE));
    GridPeer answerer = WeftGrpc.peer(client.call.getAttributes()).orElseThrow();
    assertEquals("server.local " + assembly, answerer.name() + " " + answerer.assembly());
  }

  @Test
  void aServerThatDoesNotReadHoldsBackThatCallAlone() throws Exception {
    OpenCall client = new OpenCall(channel, Methods.HOLD);
    HeldCall held = service.held.take();
    // The server can hear of a call before the client's stream counts as open.
    awaitReady(client);
    int sent = 0;
    // After a later call's round trip, all that can move has moved.
    for (int before = -1; sent > before; who(channel)) {
      for (before = sent; client.call.isReady(); sent++) {
        assertTrue(sent < MAX_UNREAD_MESSAGES, "nothing holds the sender back");
        client.call.sendMessage(Methods.random(sent, MESSAGE_BYTES));
      }
    }
    assertTrue(sent > 0);

    // Reading lets through more than was ever in flight.
    for (; sent < 2 * MAX_UNREAD_MESSAGES; sent++) {
      client.call.sendMessage(Methods.random(sent, MESSAGE_BYTES));
    }
    held.call.request(sent);
    for (int i = 0; i < sent; i++) {
      assertArrayEquals(Methods.random(i, MESSAGE_BYTES), held.messages.take());
    }
    awaitReady(client);
  }

  private void awaitReady(OpenCall client) throws Exception {
    while (!client.call.isReady()) {
      who(channel);
    }
  }

  @Test
  void aServerThatShutsDownFinishesItsCallsAndTakesNoMore() throws Exception {
    OpenCall client = new OpenCall(channel, Methods.HOLD).sendAll();
    HeldCall held = service.held.take();
    server.shutdown();
    awaitGoAway(channel);
    new OpenCall(channel, Methods.ECHO).sendAll(new byte[1]).assertEnds(Status.Code.UNAVAILABLE);
    assertFalse(server.isTerminated());

    byte[] last = Methods.random(2, 3 << 20);
    held.call.sendHeaders(new Metadata());
    held.call.sendMessage(last);
    held.call.close(Status.OK, new Metadata());
    assertArrayEquals(last, client.next());
    client.assertEnds(Status.Code.OK);
    server.awaitTermination();
  }

  @Test
  void aChannelThatShutsDownFinishesItsCalls() throws Exception {
    OpenCall client = new OpenCall(channel, Methods.CHAT);
    channel.shutdown();
    assertEquals("late", text(client.sendAll(bytes("late")).next()));
    client.assertEnds(Status.Code.OK);
    assertTrue(channel.awaitTermination(100, TimeUnit.SECONDS));
  }

  @Test
  void theChannelConnectsAgainToARestartedServer() throws Exception {
    OpenCall client = new OpenCall(channel, Methods.HOLD);
    service.held.take();
    server.shutdownNow().awaitTermination();
    assertFalse(client.end().isOk());
    awaitGoAway(channel);
    serve();
    assertEquals("client.local " + assembly, who(channel, CallOptions.DEFAULT.withWaitForReady()));
  }

  private OpenCall hold(CallOptions options, Metadata headers) {
    return new OpenCall(channel.newCall(Methods.HOLD, options), headers);
  }

  private static Metadata note(String text) {
    var metadata = new Metadata();
    metadata.put(NOTE, text);
    return metadata;
  }
}
