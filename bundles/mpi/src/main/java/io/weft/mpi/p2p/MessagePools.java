package io.weft.mpi.p2p;

import io.weft.mpi.progress.ProgressEngine;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Pools of transfers, messages and staging buffers. Guarded by the engine's lock. */
final class MessagePools {
  private static final int MAX_OBJECTS = 256;
  private static final int MAX_STAGES = 8;

  /** Direct memory through which bytes pass to or from a link. */
  record Stage(ByteBuffer buffer, MemorySegment memory) {
    static final int BYTES = 128 * 1024;

    static Stage allocate() {
      ByteBuffer buffer = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.LITTLE_ENDIAN);
      return new Stage(buffer, MemorySegment.ofBuffer(buffer));
    }
  }

  /** Every connection is read through this one, which is empty between reads. */
  final Stage readStage = Stage.allocate();

  /** Stands for every send that was done when it started. */
  final Transfer sent;

  private final ProgressEngine progress;
  private final FreeList<Transfer> transfers = new FreeList<>(MAX_OBJECTS);
  private final FreeList<UnexpectedMessage> messages = new FreeList<>(MAX_OBJECTS);
  private final FreeList<Stage> stages = new FreeList<>(MAX_STAGES);

  MessagePools(ProgressEngine progress) {
    this.progress = progress;
    this.sent = Transfer.sent(progress);
  }

  Transfer transfer() {
    Transfer spare = transfers.poll();
    return spare != null ? spare : new Transfer(progress, transfers);
  }

  UnexpectedMessage message(MessagePeer sender, MpiFrame envelope, long length, long offer) {
    UnexpectedMessage spare = messages.poll();
    UnexpectedMessage message = spare != null ? spare : new UnexpectedMessage(sender);
    message.reset(sender, envelope, length, offer);
    return message;
  }

  /** Returns a stage whose position and limit are 0. */
  Stage stage() {
    Stage spare = stages.poll();
    Stage stage = spare != null ? spare : Stage.allocate();
    stage.buffer.limit(0);
    return stage;
  }

  void put(UnexpectedMessage message) {
    message.dropData();
    messages.put(message);
  }

  void put(Stage stage) {
    stages.put(stage);
  }
}
