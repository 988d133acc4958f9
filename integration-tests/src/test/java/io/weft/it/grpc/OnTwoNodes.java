package io.weft.it.grpc;

import static io.weft.it.grpc.Methods.bytes;
import static io.weft.it.grpc.Methods.text;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.weft.ConnectOptions;
import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.grpc.WeftGrpc;
import io.weft.testkit.LeakCheck;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * A client's node and a server's, for a whole class. Each test's servers and channels must
 * terminate, and the class must leave no thread. JUnit's timeout bounds every wait.
 */
@ExtendWith(LeakCheck.class)
abstract class OnTwoNodes {
  static final String TARGET = "weft:///server.local/calls";

  static Grid grid;
  static Node clientNode;
  static Node serverNode;

  final TestService service = new TestService();

  /** gRPC's default executor outlives its last user, and would count as a leak. */
  private final ExecutorService executor = Executors.newCachedThreadPool();

  private final List<Server> servers = new ArrayList<>();
  private final List<ManagedChannel> channels = new ArrayList<>();

  static void join(UnaryOperator<NodeBuilder> settings) throws IOException {
    grid = Weft.localGrid();
    clientNode = settings.apply(grid.builder(Grid.SITE)).name("client").join();
    serverNode = settings.apply(grid.builder(Grid.SITE)).name("server").join();
  }

  @AfterAll
  static void leave() throws IOException {
    clientNode.close();
    serverNode.close();
    grid.close();
  }

  @AfterEach
  void terminate() throws InterruptedException {
    channels.forEach(ManagedChannel::shutdownNow);

    for (ManagedChannel channel : channels) {
      assertTrue(channel.awaitTermination(100, TimeUnit.SECONDS), "a channel does not terminate");
    }
    for (Server server : servers) {
      server.shutdownNow().awaitTermination();
    }
    executor.close();
  }

  Server serve() throws IOException {
    return start(WeftGrpc.server(serverNode, "calls"));
  }

  Server start(ServerBuilder<?> builder) throws IOException {
    Server server = builder.executor(executor).addService(service).build().start();
    servers.add(server);
    return server;
  }

  ManagedChannel open(ManagedChannelBuilder<?> builder) {
    ManagedChannel channel = builder.executor(executor).build();
    channels.add(channel);
    return channel;
  }

  static NettyChannelBuilder over(String assembly) {
    return WeftGrpc.channel(clientNode, TARGET, ConnectOptions.DEFAULTS.withAssembly(assembly));
  }

  static String who(Channel channel, CallOptions options) {
    return Methods.text(ClientCalls.blockingUnaryCall(channel, Methods.WHO, options, new byte[0]));
  }

  static String who(Channel channel) {
    return who(channel, CallOptions.DEFAULT);
  }

  static void awaitGoAway(ManagedChannel channel) throws InterruptedException {
    var changed = new CountDownLatch(1);
    channel.notifyWhenStateChanged(ConnectivityState.READY, changed::countDown);
    changed.await();
  }

  static void assertAllFourKindsWork(Channel channel) throws InterruptedException {
    OpenCall unary = new OpenCall(channel, Methods.ECHO).sendAll(bytes("one"));
    assertEquals("one", text(unary.next()));
    unary.assertEnds(Status.Code.OK);

    OpenCall down = new OpenCall(channel, Methods.SPLIT).sendAll(bytes("a b c"));
    assertEquals("a|b|c", text(down.next()) + "|" + text(down.next()) + "|" + text(down.next()));
    down.assertEnds(Status.Code.OK);

    OpenCall up = new OpenCall(channel, Methods.JOIN).sendAll(bytes("x"), bytes(""), bytes("yz"));
    assertEquals("xyz", text(up.next()));
    up.assertEnds(Status.Code.OK);

    OpenCall both = new OpenCall(channel, Methods.CHAT);
    for (int length : new int[] {0, 1, 16_384, 600_000}) {
      byte[] message = Methods.random(length, length);
      both.call.sendMessage(message);
      assertArrayEquals(message, both.next());
    }
    both.sendAll().assertEnds(Status.Code.OK);
  }
}
