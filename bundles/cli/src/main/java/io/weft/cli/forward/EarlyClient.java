package io.weft.cli.forward;

import io.weft.EarlyConnection;
import io.weft.EarlyConnection.Answer;
import io.weft.Poller;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A client whose bytes are sent before the target has accepted it. They are kept until then, and a
 * refusal leaves the client open and unread, for another attempt. The connection's flow control
 * bounds them.
 */
final class EarlyClient implements BridgeEnd {
  private final SocketEnd client;
  private final EarlyConnection target;
  private @Nullable ByteBuffer sent;
  private volatile boolean refused;

  EarlyClient(SocketEnd client, EarlyConnection target) {
    this.client = client;
    this.target = target;
  }

  /** Returns whether its bridge ended with a refusal, and so did not close it. */
  boolean wasRefused() {
    return refused;
  }

  @Override
  public int tryRead(ByteBuffer dst) throws IOException {
    int count = client.tryRead(dst);
    if (target.answer() == Answer.ACCEPTED) {
      sent = null;
    } else if (count > 0) {
      ByteBuffer all = ByteBuffer.allocate(count + (sent == null ? 0 : sent.remaining()));
      sent =
          (sent == null ? all : all.put(sent)).put(dst.slice(dst.position() - count, count)).flip();
    }
    return count;
  }

  @Override
  public int tryWrite(ByteBuffer src) throws IOException {
    sent = null;
    return client.tryWrite(src);
  }

  @Override
  public void abort() {
    if (target.answer() != Answer.REFUSED) {
      client.abort();
      return;
    }
    if (sent != null) {
      client.unread(sent);
    }
    refused = true;
  }

  @Override
  public <T> Poller.Key register(Poller<T> poller, T attachment) {
    return client.register(poller, attachment);
  }

  @Override
  public boolean wantsAnotherRead() {
    return client.wantsAnotherRead();
  }

  @Override
  public boolean tryFlush() {
    return client.tryFlush();
  }

  @Override
  public void tryShutdownOutput() throws IOException {
    client.tryShutdownOutput();
  }

  @Override
  public CompletableFuture<Boolean> finish() {
    return client.finish();
  }

  @Override
  public String toString() {
    return client.toString();
  }
}
