package io.weft.it.grpc;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.grpc.Methods.bytes;
import static io.weft.it.grpc.Methods.text;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptor;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.MetadataUtils;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.grpc.GridPeer;
import io.weft.grpc.WeftGrpc;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What does not depend on the stack. */
class GrpcTest extends OnTwoNodes {
  @BeforeAll
  static void joinGrid() throws IOException {
    join(UnaryOperator.identity());
  }

  @Test
  void interceptorsRunAndKnowTheCaller() throws Exception {
    var claim = Metadata.Key.of("claim", Metadata.ASCII_STRING_MARSHALLER);
    ServerInterceptor guard =
        new ServerInterceptor() {
          @Override
          public <Q, A> ServerCall.Listener<Q> interceptCall(
              ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
            GridPeer caller = WeftGrpc.caller();
            if (caller.name().equals(headers.get(claim)) && !caller.chain().isEmpty()) {
              return next.startCall(call, headers);
            }
            call.close(Status.PERMISSION_DENIED.withDescription(caller.name()), new Metadata());
            return new ServerCall.Listener<>() {};
          }
        };
    start(WeftGrpc.server(serverNode, "calls").intercept(guard));
    var headers = new Metadata();
    headers.put(claim, "client.local");
    ClientInterceptor claimant = MetadataUtils.newAttachHeadersInterceptor(headers);

    assertEquals("client.local shm", who(open(over("shm").intercept(claimant))));
    try (Node other = grid.builder("far").name("other").join()) {
      Status status = failure(open(WeftGrpc.channel(other, TARGET).intercept(claimant)));
      assertEquals(Status.Code.PERMISSION_DENIED, status.getCode());
      assertEquals("other.far", status.getDescription());
    }
    assertThrows(IllegalStateException.class, WeftGrpc::caller);
  }

  /** The stacks that {@link GrpcContractTest} leaves out. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "unix",
        "ofi:via=tcp",
        "lz4/tcp",
        "zstd/tcp",
        "deflate/shm",
        "parallel:lanes=2/tcp",
        "tls/reverse",
        "tls/relay"
      })
  void allFourKindsOfCallWorkOver(String assembly) throws Exception {
    serve();
    ManagedChannel channel = open(over(assembly));
    assertEquals("client.local " + assembly, who(channel));
    assertAllFourKindsWork(channel);
  }

  @Test
  void aTargetMayHaveAShortNameAndAnyService() throws Exception {
    start(WeftGrpc.server(serverNode, "a b/ç+?"));
    for (String node : List.of("server", "Server.Local", "server.local.weft")) {
      String target = "weft:///" + node + "/a%20b/ç+%3F";
      assertEquals("client.local shm", who(open(WeftGrpc.channel(clientNode, target))));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "server.local:50051",
        "dns:///server.local/calls",
        "weft:server.local/calls",
        "weft://server.local/calls",
        "weft:///server.local",
        "weft:///server.local/",
        "weft:////calls",
        "weft:///a.b.c/calls",
        "weft:///server.local/a b",
        "weft:///server.local/a%0Ab",
        "weft:///server.local/calls?assembly=shm"
      })
  void aMalformedTargetIsRefusedAtOnce(String target) {
    var e = assertThrows(IllegalArgumentException.class, () -> WeftGrpc.channel(target));
    assertHas(e.getMessage(), "bad gRPC target \"" + target + "\": ");
  }

  @Test
  void aStockBuilderRefusesAGridTargetInsteadOfAskingDns() {
    // A build that fails would never give gRPC's own event loops back.
    var loops = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    var stock =
        NettyChannelBuilder.forTarget(TARGET)
            .eventLoopGroup(loops)
            .channelType(NioSocketChannel.class, InetSocketAddress.class);
    assertHas(assertThrows(IllegalArgumentException.class, stock::build).getMessage(), "weft");
    loops.shutdownGracefully(0, 0, TimeUnit.SECONDS).syncUninterruptibly();
  }

  @Test
  void aCallThatCannotConnectGivesWeftsReason() {
    for (String node : List.of("nobody.local", "server.local")) {
      Status status = failure(open(WeftGrpc.channel(clientNode, "weft:///" + node + "/absent")));
      assertEquals(Status.Code.UNAVAILABLE, status.getCode());
      var cause = assertInstanceOf(ConnectFailedException.class, status.getCause());
      assertEquals(cause.getMessage(), status.getDescription());
      assertHas(status.getDescription(), node);
    }
  }

  @Test
  void aCallCanWaitForItsServer() throws Exception {
    var patient = ConnectOptions.DEFAULTS.withWait(Duration.ofMinutes(5));
    var early = new OpenCall(open(WeftGrpc.channel(clientNode, TARGET, patient)), Methods.ECHO);
    var vain =
        new OpenCall(open(WeftGrpc.channel(clientNode, TARGET + "2", patient)), Methods.ECHO);
    serve();
    assertEquals("hello", text(early.sendAll(bytes("hello")).next()));
    // Its channel must terminate without sitting out the wait.
    vain.call.cancel("given up", null);
  }

  @Test
  void aServiceThatIsTakenFailsTheStart() throws Exception {
    serve();
    Server second = WeftGrpc.server(serverNode, "calls").directExecutor().build();
    var e = assertThrows(IOException.class, second::start);
    assertHas(e.getMessage(), TARGET);
    assertInstanceOf(BindException.class, e.getCause());
  }

  @Test
  void aCallerThatDoesNotSpeakGrpcIsDropped() throws Exception {
    serve();
    try (Connection junk = clientNode.connect("server", "calls")) {
      junk.outputStream().write(Methods.random(3, 100));
      assertHas(text(junk.inputStream().readAllBytes()), "preface");
    }
    assertEquals("client.local shm", who(open(over("shm"))));
  }

  /** The client's loop is held up until the server has closed, and then acknowledges data. */
  @Test
  void anAnswerSurvivesAWriteToAServerThatHasClosed() throws Exception {
    Server server = serve();
    var release = new CompletableFuture<Void>();
    ManagedChannel channel = open(over("shm"));
    CallOptions onLoop = CallOptions.DEFAULT.withExecutor(Runnable::run);
    who(channel);
    var client = new OpenCall(channel.newCall(Methods.HOLD, onLoop), new Metadata()).sendAll();
    HeldCall held = service.held.take();
    CompletableFuture<Void> stalled = client.headers.thenRun(release::join);
    client.call.request(1);
    byte[] answer = Methods.random(4, 100_000);
    try {
      server.shutdown();
      awaitGoAway(channel);
      held.call.sendHeaders(new Metadata());
      held.call.sendMessage(answer);
      held.call.close(Status.OK, new Metadata());
      server.awaitTermination();
    } finally {
      release.complete(null);
    }
    stalled.get();
    assertArrayEquals(answer, client.next());
    client.assertEnds(Status.Code.OK);
  }

  @Test
  void theChannelFollowsItsNameToAnotherNode() throws Exception {
    ManagedChannel channel = open(WeftGrpc.channel(clientNode, "weft:///moving/calls"));
    for (int life = 0; life < 2; life++) {
      OpenCall cutOff;
      try (Node node = grid.builder(Grid.SITE).name("moving").join()) {
        start(WeftGrpc.server(node, "calls"));
        assertEquals("client.local shm", who(channel, CallOptions.DEFAULT.withWaitForReady()));
        cutOff = new OpenCall(channel, Methods.HOLD);
        service.held.take();
      }
      cutOff.assertEnds(Status.Code.UNAVAILABLE);
    }
  }

  @Test
  void closingTheClientsNodeFailsItsCalls() throws Exception {
    serve();
    Node node = grid.join("leaving");
    ManagedChannel channel = open(WeftGrpc.channel(node, TARGET));
    var client = new OpenCall(channel, Methods.HOLD);
    HeldCall held = service.held.take();
    node.close();

    client.assertEnds(Status.Code.UNAVAILABLE);
    held.cancelled.await();
    assertEquals(Status.Code.UNAVAILABLE, failure(channel).getCode());
    Status late = failure(open(WeftGrpc.channel(node, TARGET)));
    assertHas(late.getDescription(), "closed");
  }

  @Test
  void anInterruptOnTheEventLoopHarmsNothing() throws Exception {
    serve();
    ManagedChannel channel = open(over("shm"));
    CallOptions onLoop = CallOptions.DEFAULT.withExecutor(Runnable::run);
    var client = new OpenCall(channel.newCall(Methods.HOLD, onLoop), new Metadata());
    HeldCall held = service.held.take();
    var loop = new CompletableFuture<Thread>();
    var noted = client.headers.thenRun(() -> loop.complete(Thread.currentThread()));
    held.call.sendHeaders(new Metadata());
    Thread thread = loop.get();
    noted.get();
    assertHas(thread.getName(), "weft-grpc");
    thread.interrupt();
    while (thread.isInterrupted()) {
      Thread.sleep(1);
    }
    assertEquals("client.local shm", who(channel));
  }

  private static Status failure(Channel channel) {
    return assertThrows(StatusRuntimeException.class, () -> who(channel)).getStatus();
  }
}
