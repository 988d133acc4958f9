package io.weft.component.parallel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Times here are those of the simulated {@link Network}. */
class StripedStreamTest {
  private static final int FAST = 2000;
  private static final int DELAY = 25;

  private final Network network = new Network();

  private void addFastLanes(int count) {
    for (int i = 0; i < count; i++) {
      network.add(FAST, DELAY);
    }
  }

  private static void assertAtLeast(double least, long actual) {
    assertTrue(actual >= least, actual + " is under " + least);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 20, 200, 1000, FAST})
  void aSlowLaneTakesNothingFromTheOthersAndAddsWhatItCan(int speed) throws IOException {
    Network.SimulatedLane slow = network.add(speed, DELAY);
    addFastLanes(3);
    network.rateOver(2000);

    assertAtLeast(0.97 * 3 * FAST + 0.5 * speed, network.rateOver(6000));
    assertTrue(slow.out.taken < 8000L * speed + (1 << 20), "its socket holds " + slow.out.taken);
  }

  @Test
  void aLaneThatStopsIsPassedOverAndIsUsedAgainWhenItRecovers() throws IOException {
    addFastLanes(4);
    network.rateOver(2000);

    network.lanes.getFirst().bytesPerMilli = 0;
    assertAtLeast(0.85 * 3 * FAST, network.rateOver(4000));

    network.lanes.getFirst().bytesPerMilli = FAST;
    network.rateOver(4000);
    assertAtLeast(0.95 * 4 * FAST, network.rateOver(4000));
  }

  @Test
  void equalLanesCarryLittleTwice() throws IOException {
    addFastLanes(8);
    network.rateOver(3000);

    long taken = network.lanes.stream().mapToLong(lane -> lane.out.taken).sum();
    assertTrue(taken < 1.03 * network.near.written, taken + " for " + network.near.written);
  }

  @Test
  void smallMessagesTakeTheTimeOfTheQuickestLane() throws IOException {
    network.add(0, DELAY);
    network.add(FAST, 10 * DELAY);
    network.add(FAST, DELAY);

    for (int i = 0; i < 50; i++) {
      assertEquals(DELAY + 2, sendOneMessage());
      network.run(3 * DELAY);
    }
  }

  @Test
  void aSmallMessageIsRescuedFromALaneThatHasJustStopped() throws IOException {
    Network.SimulatedLane first = network.add(FAST, DELAY - 5);
    addFastLanes(1);
    sendOneMessage();
    network.run(1000);

    first.bytesPerMilli = 0;

    assertTrue(sendOneMessage() < 7 * DELAY);
    assertEquals(DELAY + 2, sendOneMessage());
  }

  private long sendOneMessage() throws IOException {
    network.near.toWrite += 8;
    return network.runUntil(() -> network.far.read == network.near.toWrite);
  }

  @Test
  void onlyAcknowledgedBytesAreConfirmedEvenAfterAFailure() throws IOException {
    addFastLanes(2);
    sendOneMessage();
    assertFalse(network.near.stream.confirmed(), "the acknowledgement is still in flight");
    network.run(2 * DELAY);
    assertTrue(network.near.stream.confirmed());

    sendOneMessage();
    network.near.stream.fail("cut");

    assertThrows(IOException.class, network.near.stream::confirmed);
  }

  @Test
  void aReaderThatStallsGainsNoWindow() throws IOException {
    addFastLanes(4);
    network.far.readBytesPerMilli = 0;

    network.rateOver(2000);

    assertEquals(StripedStream.FIRST_WINDOW_BYTES, network.near.written);
  }

  @Test
  void tinyWritesAreBoundedInNumber() throws IOException {
    network.add(0, DELAY);
    network.near.writeBytes = 1;

    network.rateOver(5);

    assertEquals(LaneScheduler.MAX_PIECES, network.near.written);
  }

  @Property(tries = 150, seed = "5")
  void everyByteAndTheEndArriveWhateverTheLanesDo(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    Network net = new Network();
    Network.SimulatedLane sound = net.add(500 + random.nextInt(20_000), random.nextInt(30));
    List<Network.End> ends = List.of(net.near, net.far);
    for (Network.End end : ends) {
      end.writeBytes = 1 + random.nextInt(1 << (4 + random.nextInt(14)));
      end.toWrite = random.nextInt(Math.min(3 << 20, 500 * end.writeBytes));
      end.readBytesPerMilli = 1000 << random.nextInt(10);
    }
    for (int event = random.nextInt(20); event > 0; event--) {
      Network.SimulatedLane lane = net.lanes.get(random.nextInt(net.lanes.size()));
      int speed = random.nextInt(1 << random.nextInt(16));
      if (lane.equals(sound) || random.nextBoolean()) {
        net.add(speed, random.nextInt(50));
      } else if (random.nextBoolean()) {
        lane.bytesPerMilli = speed;
      } else {
        lane.cut();
      }
      net.run(random.nextInt(40));
    }

    for (Network.End end : ends) {
      net.runUntil(() -> end.written == end.toWrite);
      end.stream.end();
    }
    net.runUntil(() -> net.near.sawEnd && net.far.sawEnd);
    net.run(100);

    assertEquals(net.near.toWrite, net.far.read);
    assertEquals(net.far.toWrite, net.near.read);
    assertTrue(net.near.stream.confirmed() && net.far.stream.confirmed());
    assertEquals(0, net.near.stream.earlyBytes() + net.far.stream.earlyBytes());
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1, never sent",
    "4, 1, never carried",
    "2, -1, wrong offset",
    "2, 1048577, wrong offset"
  })
  void aFrameThatCannotBeTrueIsRefused(int type, long first, String reason) {
    StripedStream.Lane lane = network.near.stream.newLane(0);

    String message =
        assertThrows(ProtocolException.class, () -> lane.frame(type, first, 0)).getMessage();

    assertTrue(message.contains(reason), message);
  }
}
