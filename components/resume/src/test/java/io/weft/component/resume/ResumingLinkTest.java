package io.weft.component.resume;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.spi.Link;
import io.weft.spi.Paths;
import io.weft.support.flow.FrameTransport;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(20)
class ResumingLinkTest {
  private static final class OnePath implements Paths {
    private final Link link;
    private final AtomicBoolean taken = new AtomicBoolean();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    OnePath(Link link) {
      this.link = link;
    }

    @Override
    public Link next() throws IOException {
      if (!taken.getAndSet(true)) {
        return link;
      }
      closed.join();
      throw new IOException("there is no other path");
    }

    @Override
    public void report(Link reported, boolean working) {}

    @Override
    public Optional<String> obstacle() {
      return Optional.empty();
    }

    @Override
    public void close() {
      closed.complete(true);
    }
  }

  private static final class Recorder implements FrameTransport.Client {
    private final StringBuilder text = new StringBuilder();
    final CompletableFuture<String> result = new CompletableFuture<>();

    @Override
    public void received(ByteBuffer bytes) {
      while (bytes.hasRemaining()) {
        text.append((char) bytes.get());
      }
    }

    @Override
    public void refill() {}

    @Override
    public boolean awaitsRoom() {
      return false;
    }

    @Override
    public void ended(@Nullable IOException failure) {
      result.complete(failure == null ? text.toString() : failure.toString());
    }
  }

  private static ResumingLink over(SocketChannel socket) throws IOException {
    ResumingLink link =
        new ResumingLink(
            new OnePath(new SocketLink(socket)),
            new ResumableStream(1 << 20),
            Duration.ofMinutes(1));
    Thread.startVirtualThread(link::followPaths);
    return link;
  }

  @Test
  void aMultiplexerSeesTheOtherEndCloseAsACleanEnd() throws Exception {
    var loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    try (ServerSocketChannel server = ServerSocketChannel.open().bind(loopback);
        ResumingLink near = over(SocketChannel.open(server.getLocalAddress()));
        ResumingLink far = over(server.accept())) {
      Recorder multiplexer = new Recorder();
      far.transport(far, multiplexer).start();

      near.write(ByteBuffer.wrap(new byte[] {'!'}));
      near.closeWrite();

      assertEquals("!", multiplexer.result.get());
    }
  }
}
