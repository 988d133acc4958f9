package io.weft.mpi.p2p;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Node;
import io.weft.internal.lifecycle.Resources;
import io.weft.mpi.Ranks;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.MpiEngine;
import io.weft.mpi.job.InProcessJob;
import io.weft.mpi.job.Job;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One engine, and a connection on which the test writes the other rank's frames. */
class ProtocolTest {
  private static final List<Node> NODES = new ArrayList<>();
  private List<Job> jobs;
  private MpiEngine engine;
  private Connection wire;

  @BeforeAll
  static void join() throws IOException {
    for (int rank = 0; rank < 2; rank++) {
      NODES.add(Ranks.grid().builder("local").interfaces("lo").join());
    }
  }

  @AfterAll
  static void leave() {
    NODES.forEach(Resources::closeQuietly);
  }

  @BeforeEach
  void connect() throws IOException {
    jobs =
        InProcessJob.on(
            NODES, List.of("here", "here"), Map.of("WEFT_MPI_UNEXPECTED", "2m"), _ -> "");
    engine = new MpiEngine(jobs.getFirst());
    wire = NODES.getLast().connect(NODES.getFirst().name(), Job.SERVICE);
    RankConnector.sendHello(wire, true);
    assertTrue(RankConnector.readHello(wire));
  }

  @AfterEach
  void close() {
    wire.abort();
    engine.close();
    jobs.forEach(Resources::closeQuietly);
  }

  private static ByteBuffer header(
      ByteBuffer out, int kind, int source, int tag, int length, long id, long amount) {
    MpiFrame frame = MpiFrame.control(kind, id, amount);
    frame.source = source;
    frame.tag = tag;
    frame.putHeader(out.order(ByteOrder.LITTLE_ENDIAN), length);
    return out;
  }

  @Test
  void framesMayBeCutAnywhere() throws IOException {
    Random random = new Random(6);
    Channel channel = engine.world().user();
    for (int trial = 0; trial < 60; trial++) {
      ByteBuffer stream = ByteBuffer.allocate(200_000);
      List<byte[]> messages = new ArrayList<>();
      List<Transfer> receives = new ArrayList<>();
      for (int tag = 0; tag < 5; tag++) {
        byte[] message = new byte[random.nextInt(1 << random.nextInt(16))];
        random.nextBytes(message);
        messages.add(message);
        header(stream, MpiFrame.EAGER, 1, tag, message.length, 0, 0).put(message);
        header(stream, MpiFrame.CREDIT, 0, 0, 0, 0, 1);
      }
      for (stream.flip(); stream.hasRemaining(); ) {
        int count = Math.min(stream.remaining(), 1 + random.nextInt(1 << random.nextInt(14)));
        wire.write(stream.slice(stream.position(), count));
        stream.position(stream.position() + count);
        engine.progress().test(() -> false);
        if (receives.size() < 5 && random.nextInt(8) == 0) {
          receives.add(channel.receiveWhole(1, Channel.ANY));
        }
      }
      for (int tag = 0; tag < 5; tag++) {
        Transfer receive = tag < receives.size() ? receives.get(tag) : channel.receiveWhole(1, tag);
        engine.progress().await(receive);
        assertEquals(tag, receive.tag());
        assertArrayEquals(messages.get(tag), receive.data());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1, 2000000, 0, more than its credit",
    "1, -1, 0, 0, a frame from rank -1",
    "2, 1, 0, -5, an amount of -5",
    "3, 1, 0, 8, bytes that were not offered",
    "4, 1, 8, 0, bytes that were not asked for",
    "15, 1, 0, 0, unknown kind 15"
  })
  void aBadFrameEndsTheJobAndIsNamed(int kind, int source, int length, long amount, String reason)
      throws IOException {
    wire.write(
        header(ByteBuffer.allocate(MpiFrame.CONTROL_BYTES), kind, source, 0, length, 1, amount)
            .flip());
    String error =
        assertThrows(Fault.class, () -> engine.progress().await(() -> false)).getMessage();
    assertTrue(error.contains("rank 1") && error.contains(reason), error);
  }
}
