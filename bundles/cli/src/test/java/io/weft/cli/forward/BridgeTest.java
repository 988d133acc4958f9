package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Poller;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class BridgeTest extends ForwardFixture {
  private static final int ANSWER_BYTES = 200_000;

  private record Pair(Socket program, SocketEnd end) {}

  private Pair pair(int sendBuffer, int receiveBuffer) throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.setOption(StandardSocketOptions.SO_RCVBUF, receiveBuffer);
      Socket program = call(server.bind(SocketAddresses.toListen("0")).getLocalAddress());
      SocketChannel accepted = server.accept();
      accepted.setOption(StandardSocketOptions.SO_SNDBUF, sendBuffer);
      return new Pair(program, new SocketEnd(accepted, "an end"));
    }
  }

  @Test
  void whatAClosedProgramWroteReachesAReaderThatPausesAndWrites() throws Exception {
    Pair writer = pair(4096, 200_000);
    Pair reader = pair(4096, 4096);
    var _ = own(new Bridges(own(node("near").join()))).start(writer.end(), reader.end());
    writer.program().getOutputStream().write(new byte[ANSWER_BYTES]);
    writer.program().close();

    // The first byte draws a reset from the closed program, and a later one meets it.
    for (int i = 0; i < 14; i++) {
      Thread.sleep(Duration.ofMillis(500));
      reader.program().getOutputStream().write('.');
    }

    assertEquals(ANSWER_BYTES, reader.program().getInputStream().readAllBytes().length);
  }

  private record Bridged(
      Socket program, Connection peer, CompletableFuture<BridgeOutcome> outcome) {}

  /** Bridges new sockets to new connections of one pair of nodes. */
  private final class Rig {
    final Node near = own(node("near").assembly("mux/resume/tls/tcp").join());
    final Listener service = own(node("web").join()).listen("80");
    final Bridges bridges = own(new Bridges(near));
    final ServerSocketChannel server =
        own(ServerSocketChannel.open()).bind(SocketAddresses.toListen("0"));

    Rig() throws IOException {}

    Bridged bridge() throws IOException {
      Socket program = call(server.getLocalAddress());
      Connection connection = near.connect("web", "80");
      var outcome = bridges.start(server.accept(), "the socket", connection);
      Connection peer = service.accept();
      peer.setReadTimeout(Duration.ofSeconds(40));
      return new Bridged(program, peer, outcome);
    }
  }

  @Test
  void theOutcomeTellsACleanEndFromARefusal() throws Exception {
    Rig rig = new Rig();
    Bridged clean = rig.bridge();
    Bridged refused = rig.bridge();
    clean.program.getOutputStream().write('a');
    clean.program.shutdownOutput();
    assertEquals(1, clean.peer.inputStream().readAllBytes().length);
    clean.peer.close();
    refused.peer.abort();

    assertEquals(new BridgeOutcome(null, true, false), clean.outcome.get());
    assertTrue(refused.outcome.get().brokeBeforeFirstByte());
    assertFalse(refused.outcome.get().delivered());
    assertReset(refused.program);
    await("none is left", () -> rig.bridges.size() == 0);
  }

  @Test
  void aDrainDeliversWhatClosedProgramsWroteAndResetsIdleOnes() throws Exception {
    Rig rig = new Rig();
    Bridged exited = rig.bridge();
    Bridged survivor = rig.bridge();
    exited.program.getOutputStream().write(new byte[50_000]);
    exited.program.close();

    rig.bridges.drain(Duration.ofSeconds(1)).get();

    assertEquals(new BridgeOutcome(null, true, false), exited.outcome.getNow(null));
    assertEquals(50_000, exited.peer.inputStream().readAllBytes().length);
    assertInstanceOf(ForwardingStoppedException.class, survivor.outcome.get().failure());
    assertReset(survivor.program);
    assertThrows(IOException.class, survivor.peer.inputStream()::read);
  }

  @Test
  void stoppingDeliversForAClosedProgramAndResetsAnIdleOne() throws Exception {
    Rig rig = new Rig();
    Bridged exited = rig.bridge();
    Bridged idle = rig.bridge();
    int written = writeUntilStalledAndClose(exited);

    Future<?> stop = stop(rig);

    assertReset(idle.program);
    assertEquals(written, exited.peer.inputStream().readAllBytes().length);
    stop.get();
  }

  @Test
  void stoppingReportsBytesThatWereLost() throws Exception {
    Rig rig = new Rig();
    Bridged exited = rig.bridge();
    Bridged idle = rig.bridge();
    writeUntilStalledAndClose(exited);

    Future<?> stop = stop(rig);
    assertReset(idle.program);
    exited.peer.abort();

    String message = assertThrows(ExecutionException.class, stop::get).getMessage();
    assertTrue(message.contains("not delivered") && message.contains("web.local"), message);
  }

  /** Writes more than the stream's window, and less than the socket's buffers. */
  private static int writeUntilStalledAndClose(Bridged bridged) throws IOException {
    int bytes = 600_000;
    try (Socket program = bridged.program) {
      program.getOutputStream().write(new byte[bytes]);
    }
    return bytes;
  }

  private static Future<?> stop(Rig rig) {
    return background(
        () -> {
          rig.bridges.closeAfterDelivery();
          return null;
        });
  }

  @Test
  void closingResetsBothEndsOfOpenAndLaterBridges() throws Exception {
    Rig rig = new Rig();
    Bridged open = rig.bridge();
    rig.bridges.close();
    for (Bridged each : List.of(open, rig.bridge())) {
      assertReset(each.program);
      assertThrows(IOException.class, each.peer.inputStream()::read);
      assertNotNull(each.outcome.get().failure());
    }
  }

  @Test
  void thousandsOfConnectionsShareOneLinkAndAFewThreads() throws Exception {
    Rig rig = new Rig();
    List<Bridged> all = new ArrayList<>(List.of(rig.bridge()));
    int threads = Thread.getAllStackTraces().size();
    while (all.size() < 4200) {
      all.add(rig.bridge());
    }
    for (Bridged each : all) {
      each.program.getOutputStream().write('n');
    }
    for (Bridged each : all) {
      assertEquals('n', each.peer.inputStream().read());
      each.peer.outputStream().write('f');
    }
    for (Bridged each : all) {
      assertEquals('f', each.program.getInputStream().read());
    }
    assertEquals(all.size(), rig.bridges.size());
    assertTrue(Thread.getAllStackTraces().size() < threads + 50);
  }

  /** Always has bytes, and always has room. */
  private record EndlessEnd(AtomicLong written) implements BridgeEnd, Poller.Key {
    @Override
    public <T> Poller.Key register(Poller<T> poller, T attachment) {
      return this;
    }

    @Override
    public int tryRead(ByteBuffer dst) {
      return dst.position(dst.limit()).limit();
    }

    @Override
    public int tryWrite(ByteBuffer src) {
      written.addAndGet(src.remaining());
      return tryRead(src);
    }

    @Override
    public boolean wantsAnotherRead() {
      return true;
    }

    @Override
    public boolean tryFlush() {
      return true;
    }

    @Override
    public CompletableFuture<Boolean> finish() {
      return CompletableFuture.completedFuture(true);
    }

    @Override
    public void tryShutdownOutput() {}

    @Override
    public void abort() {}

    @Override
    public void interest(boolean read, boolean write) {}

    @Override
    public void cancel() {}
  }

  @Test
  void aStreamThatNeverPausesSharesItsLoop() throws Exception {
    BridgeLoop loop = BridgeLoop.start(own(node("near").join()).newPoller());
    own(loop::stop);
    AtomicLong bulk = new AtomicLong();
    loop.add(new EndlessEnd(bulk), new EndlessEnd(bulk), new CompletableFuture<>());
    Pair one = pair(4096, 4096);
    Pair other = pair(4096, 4096);
    loop.add(one.end(), other.end(), new CompletableFuture<>());

    assertCrosses("ping", one.program(), other.program());
    assertCrosses("pong", other.program(), one.program());
    long before = bulk.get();
    await("the bulk stream goes on", () -> bulk.get() > before);
  }

  @Test
  void idleForwardsAndBridgesNeverWake() throws Exception {
    ServerSocket program = program();
    expose(program);
    Forwarding near = forwarding(node("near"), nearLog);
    for (int i = 0; i < 20; i++) {
      LocalListener local = open(SocketAddresses.toListen("0"), nearLog::add);
      near.forward(local, ServiceTarget.parse("web:80"), NO_WAIT);
      assertCrosses("hello", call(local.address()), accept(program));
    }
    for (int tries = 1; ; tries++) {
      long before = forwardingCpuNanos();
      Thread.sleep(1200);
      if (before > 0 && forwardingCpuNanos() == before) {
        break;
      }
      assertTrue(tries < 20, "the threads keep waking");
    }
  }

  private static long forwardingCpuNanos() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("weft-bridges|weft-accept"))
        .mapToLong(
            thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
        .sum();
  }

  @Test
  void stalledBridgesHoldABoundedNumberOfLargeBuffers() {
    BridgeBuffers buffers = new BridgeBuffers();
    List<ByteBuffer> held = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      held.add(buffers.holdRest(buffers.forRead()));
    }
    assertTrue(held.stream().mapToLong(ByteBuffer::capacity).sum() < 32 << 20);
    assertEquals(BridgeBuffers.SMALL_BYTES, held.getLast().capacity());
    held.forEach(buffers::release);
    assertEquals(BridgeBuffers.LARGE_BYTES, buffers.forRead().remaining());
  }
}
