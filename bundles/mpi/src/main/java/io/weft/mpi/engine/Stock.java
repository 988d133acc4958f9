package io.weft.mpi.engine;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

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

  private final Progress progress;
  private final FreeList<Transfer> transfers = new FreeList<>(MOST_OBJECTS);
  private final FreeList<Arrival> arrivals = new FreeList<>(MOST_OBJECTS);
  private final FreeList<Stage> stages = new FreeList<>(MOST_STAGES);

  Stock(Progress progress) {
    this.progress = progress;
  }

  Transfer transfer() {
    Transfer spare = transfers.poll();
    return spare != null ? spare : new Transfer(progress, transfers);
  }

  Arrival arrival(MessagePeer sender, Frame envelope, long length, long offer) {
    Arrival spare = arrivals.poll();
    Arrival arrival = spare != null ? spare : new Arrival(sender);
    arrival.describe(sender, envelope, length, offer);
    return arrival;
  }

  /** Returns a stage with nothing to send in it. */
  Stage stage() {
    Stage spare = stages.poll();
    Stage stage = spare != null ? spare : Stage.allocate();
    stage.buffer.limit(0);
    return stage;
  }

  void put(Arrival arrival) {
    arrival.forgetData();
    arrivals.put(arrival);
  }

  void put(Stage stage) {
    stages.put(stage);
  }
}
