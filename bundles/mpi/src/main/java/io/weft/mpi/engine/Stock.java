package io.weft.mpi.engine;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;

/** Spare objects, so that steady traffic allocates nothing. Guarded by the engine's lock. */
final class Stock {
  private static final int MOST_OBJECTS = 256;
  private static final int MOST_STAGES = 8;

  /** Direct memory through which bytes pass to or from a link. */
  record Stage(ByteBuffer buffer, MemorySegment memory) {
    static final int BYTES = 128 * 1024;

    static Stage allocate() {
      ByteBuffer buffer = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.LITTLE_ENDIAN);
      return new Stage(buffer, MemorySegment.ofBuffer(buffer));
    }
  }

  /** Every connection is read through this one, which is empty between reads. */
  final Stage intake = Stage.allocate();

  private final Engine engine;
  private final ArrayDeque<Transfer> transfers = new ArrayDeque<>();
  private final ArrayDeque<Arrival> arrivals = new ArrayDeque<>();
  private final ArrayDeque<Stage> stages = new ArrayDeque<>();

  Stock(Engine engine) {
    this.engine = engine;
  }

  Transfer transfer() {
    Transfer spare = transfers.pollLast();
    return spare != null ? spare : new Transfer(engine);
  }

  Arrival arrival(Peer sender, Frame envelope, long length, long offer) {
    Arrival spare = arrivals.pollLast();
    Arrival arrival = spare != null ? spare : new Arrival(sender);
    arrival.describe(sender, envelope, length, offer);
    return arrival;
  }

  /** Returns a stage with nothing to send in it. */
  Stage stage() {
    Stage spare = stages.pollLast();
    Stage stage = spare != null ? spare : Stage.allocate();
    stage.buffer.limit(0);
    return stage;
  }

  void put(Transfer transfer) {
    if (transfers.size() < MOST_OBJECTS) {
      transfers.add(transfer);
    }
  }

  void put(Arrival arrival) {
    arrival.forgetData();
    if (arrivals.size() < MOST_OBJECTS) {
      arrivals.add(arrival);
    }
  }

  void put(Stage stage) {
    if (stages.size() < MOST_STAGES) {
      stages.add(stage);
    }
  }
}
