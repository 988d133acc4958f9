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
abstract class Exchange implements ProgressTask {
  /** Valid once {@link #advance} has returned true. */
  byte[] result = new byte[0];

  static Exchange of(byte[] bytes) {
    Exchange exchange =
        new Exchange() {
          @Override
          public boolean advance() {
            return true;
          }
        };
    exchange.result = bytes;
    return exchange;
  }

  /** Sends now. The result is what was sent. */
  static Exchange send(Channel channel, int to, int tag, byte[] bytes) {
    return of(channel.send(to, tag, MemorySegment.ofArray(bytes), 0, bytes.length));
  }

  static Exchange receive(Channel channel, int from, int tag) {
    return of(channel.receiveWhole(from, tag));
  }

  private static Exchange of(Transfer transfer) {
    return new Exchange() {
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
  static Exchange swap(Channel channel, int with, int tag, byte[] bytes) {
    Exchange answer = receive(channel, with, tag);
    return send(channel, with, tag, bytes).then(_ -> answer);
  }

  final Exchange then(Function<byte[], Exchange> next) {
    Exchange first = this;
    return new Exchange() {
      private @Nullable Exchange second;

      @Override
      public boolean advance() {
        if (second == null && first.advance()) {
          second = next.apply(first.result);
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
  final Exchange after(byte[] head) {
    return then(
        tail -> of(ByteBuffer.allocate(head.length + tail.length).put(head).put(tail).array()));
  }
}
