package io.weft.mpi.p2p;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Poller;
import io.weft.fuzz.Playback;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.engine.GroupCodec;
import io.weft.mpi.engine.MpiEngine;
import io.weft.mpi.job.Job;
import io.weft.mpi.job.RankLocation;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Plays rank 1 to an engine that has receives posted and a send on offer. */
public final class RankProbe {
  private static final List<RankLocation> PLACES =
      List.of(new RankLocation("r0.lyon", "h", ""), new RankLocation("r1.lyon", "h", ""));

  private interface Answers {
    /** Returns null for a method that has no part here. */
    Object to(String method, Object[] arguments) throws IOException;
  }

  private RankProbe() {}

  /** Returns an eager message, an offer with its data, and a grant of the engine's own offer. */
  public static byte[] seed() {
    ByteBuffer out = ByteBuffer.allocate(120).order(ByteOrder.LITTLE_ENDIAN);
    for (int kind : List.of(MpiFrame.EAGER, MpiFrame.OFFER, MpiFrame.DATA, MpiFrame.GRANT)) {
      MpiFrame frame = MpiFrame.control(kind, 1, 8);
      frame.source = 1;
      frame.putHeader(out, MpiFrame.hasPayload(kind) ? 8 : 0);
      out.put(new byte[MpiFrame.hasPayload(kind) ? 8 : 0]);
    }
    return out.array();
  }

  public static void read(byte[] input) throws IOException {
    List<IOException> losses = new ArrayList<>();
    try (MpiEngine engine = new MpiEngine(job(losses))) {
      RankPeer peer = engine.world().local().getLast();
      peer.connecting = true;
      peer.attach(connection(new Playback(input)));
      Channel channel = engine.world().user();
      MemorySegment memory = MemorySegment.ofArray(new byte[64]);
      channel.receive(1, 0, memory, 0, 16);
      channel.receive(Channel.ANY, Channel.ANY, memory, 16, 16);
      channel.send(1, 0, MessageData.of(memory.asSlice(32, 32)), true);
      while (peer.failure == null) {
        peer.serve();
      }
      channel.receive(Channel.ANY, Channel.ANY, memory, 0, 64);
    }
    if (!(losses.getFirst() instanceof EOFException)) {
      throw losses.getFirst();
    }
  }

  /** Reads the two lists of ranks that a group's leader passes on. */
  public static void readRosters(byte[] input) throws IOException {
    try (MpiEngine engine = new MpiEngine(job(new ArrayList<>()))) {
      assertEquals(2, GroupCodec.read(engine, input).size());
    } catch (Fault refusal) {
      throw new IOException(refusal);
    }
  }

  private static Job job(List<IOException> losses) {
    Poller.Key key = stub(Poller.Key.class, (_, _) -> null);
    Poller<?> poller = stub(Poller.class, (method, _) -> method.equals("register") ? key : null);
    Listener closed =
        stub(
            Listener.class,
            (_, _) -> {
              throw new ClosedChannelException();
            });
    return stub(
        Job.class,
        (method, arguments) ->
            switch (method) {
              case "node" -> stub(Node.class, (_, _) -> poller);
              case "listener" -> closed;
              case "locations" -> PLACES;
              case "rank" -> 0;
              case "size" -> PLACES.size();
              case "environment" -> Map.of("WEFT_MPI_UNEXPECTED", "1m");
              case "failure" -> new CompletableFuture<>();
              case "lost" -> losses.add((IOException) arguments[1]);
              default -> null;
            });
  }

  private static Connection connection(Playback link) {
    return stub(
        Connection.class,
        (method, arguments) ->
            switch (method) {
              case "tryRead" -> link.read((ByteBuffer) arguments[0]);
              case "tryWrite" -> link.write((ByteBuffer) arguments[0]);
              case "tryFlush" -> true;
              default -> null;
            });
  }

  private static <T> T stub(Class<T> type, Answers answers) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (_, method, arguments) -> answers.to(method.getName(), arguments)));
  }
}
