package io.weft.mpi.engine;

import io.weft.mpi.data.Fault;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A chain of small messages with bytes for its result. It is how ranks agree on a new context. */
abstract class Talk implements Task {
  /** Valid once {@link #advance} has returned true. */
  byte[] result = new byte[0];

  static Talk of(byte[] bytes) {
    Talk talk =
        new Talk() {
          @Override
          public boolean advance() {
            return true;
          }
        };
    talk.result = bytes;
    return talk;
  }

  /** Sends now. The result is what was sent. */
  static Talk send(Channel channel, int to, int tag, byte[] bytes) {
    return of(channel.send(to, tag, MemorySegment.ofArray(bytes), 0, bytes.length));
  }

  static Talk receive(Channel channel, int from, int tag) {
    return of(channel.receiveWhole(from, tag));
  }

  private static Talk of(Transfer transfer) {
    return new Talk() {
      @Override
      public boolean advance() {
        if (!transfer.isDone()) {
          return false;
        }
        Fault failure = transfer.failure();
        if (failure != null) {
          throw failure;
        }
        result = transfer.data();
        return true;
      }
    };
  }

  /** Sends, and has the other end's bytes for its result. */
  static Talk swap(Channel channel, int with, int tag, byte[] bytes) {
    Talk answer = receive(channel, with, tag);
    return send(channel, with, tag, bytes).then(_ -> answer);
  }

  final Talk then(Function<byte[], Talk> sequel) {
    Talk first = this;
    return new Talk() {
      private @Nullable Talk second;

      @Override
      public boolean advance() {
        if (second == null && first.advance()) {
          second = sequel.apply(first.result);
        }
        if (second == null || !second.advance()) {
          return false;
        }
        result = second.result;
        return true;
      }
    };
  }

  /** Appends the result to {@code head}. */
  final Talk after(byte[] head) {
    return then(
        tail -> of(ByteBuffer.allocate(head.length + tail.length).put(head).put(tail).array()));
  }
}
