package io.weft.mpi.engine;

import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.progress.ProgressTask;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking sequence of small sends and receives whose result is a byte array. Ranks use it to
 * agree on a new context.
 */
@FunctionalInterface
interface Exchange {
  /**
   * Advances it without waiting. Returns null until it has finished, and then always the result.
   */
  byte @Nullable [] poll();

  /** As {@link ProgressTask#suspend}. */
  default boolean suspend(Runnable resume) {
    return false;
  }

  default ProgressTask asTask() {
    return new ProgressTask() {
      @Override
      public boolean advance() {
        return poll() != null;
      }

      @Override
      public boolean suspend(Runnable resume) {
        return Exchange.this.suspend(resume);
      }
    };
  }

  static Exchange of(byte[] bytes) {
    return () -> bytes;
  }

  /** Sends now. The result is what was sent. */
  static Exchange send(Channel channel, int to, int tag, byte[] bytes) {
    return of(channel.send(to, tag, MemorySegment.ofArray(bytes), 0, bytes.length), bytes);
  }

  static Exchange receive(Channel channel, int from, int tag) {
    return of(channel.receiveWhole(from, tag), null);
  }

  private static Exchange of(Transfer transfer, byte @Nullable [] sent) {
    return new Exchange() {
      @Override
      public byte @Nullable [] poll() {
        if (!transfer.isDone()) {
          return null;
        }
        Fault failure = transfer.failure();
        if (failure != null) {
          throw failure;
        }
        return sent != null ? sent : transfer.data();
      }

      @Override
      public boolean suspend(Runnable resume) {
        return transfer.suspend(resume);
      }
    };
  }

  /** Sends, and has the other end's bytes for its result. */
  static Exchange swap(Channel channel, int with, int tag, byte[] bytes) {
    Exchange answer = receive(channel, with, tag);
    return send(channel, with, tag, bytes).then(_ -> answer);
  }

  default Exchange then(Function<byte[], Exchange> next) {
    Exchange first = this;
    return new Exchange() {
      private @Nullable Exchange second;

      @Override
      public byte @Nullable [] poll() {
        if (second == null) {
          byte[] result = first.poll();
          second = result == null ? null : next.apply(result);
        }
        return second == null ? null : second.poll();
      }

      @Override
      public boolean suspend(Runnable resume) {
        return (second == null ? first : second).suspend(resume);
      }
    };
  }

  /** Appends the result to {@code head}. */
  default Exchange after(byte[] head) {
    return then(
        tail -> of(ByteBuffer.allocate(head.length + tail.length).put(head).put(tail).array()));
  }
}
