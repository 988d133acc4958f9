package io.weft.it.channels;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.authority.Authority;
import io.weft.spi.Deadline;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class TlsLinkTest {
  private static final Ticket TICKET = ticket();
  private static final Trust TRUST = new Trust(TICKET);

  private static Ticket ticket() {
    try {
      return Authority.create(List.of(new InetSocketAddress(OpenGrid.LOOPBACK, 1)))
          .invite("lyon", "*", Duration.ofDays(99), List.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Passes on awkward amounts, and can change a byte. */
  private static final class Rough extends FilterLink {
    private final Random random;
    boolean corrupt;

    Rough(SocketChannel socket, long seed) throws IOException {
      super(new SocketLink(socket));
      random = new Random(seed);
    }

    @Override
    public int read(ByteBuffer dst) throws IOException {
      int count = below.read(some(dst));
      if (corrupt && count > 0) {
        dst.put(dst.position() + count - 1, (byte) ~dst.get(dst.position() + count - 1));
      }
      dst.position(dst.position() + Math.max(0, count));
      return count;
    }

    @Override
    public int write(ByteBuffer src) throws IOException {
      int count = random.nextInt(4) == 0 ? 0 : below.write(some(src));
      src.position(src.position() + count);
      return count;
    }

    private ByteBuffer some(ByteBuffer buffer) {
      return buffer.slice(
          buffer.position(),
          Math.min(buffer.remaining(), 1 + random.nextInt(1 << random.nextInt(17))));
    }
  }

  private static final class Pair implements AutoCloseable {
    final SSLEngine clientEngine = TRUST.engineToPeer(true, TICKET.credential());
    final Rough clientWire;
    final Rough serverWire;
    final Link client;
    final Link server;

    Pair(long seed) throws Exception {
      // The server ignores these. They make a record of up to 8 KB, as a long chain would.
      String[] padding = new String[Math.floorMod(seed, 40)];
      Arrays.fill(padding, "x".repeat(200));
      SSLParameters parameters = clientEngine.getSSLParameters();
      parameters.setApplicationProtocols(padding);
      clientEngine.setSSLParameters(parameters);
      try (ServerSocketChannel listener =
              ServerSocketChannel.open().bind(new InetSocketAddress(OpenGrid.LOOPBACK, 0));
          ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
        clientWire = new Rough(SocketChannel.open(listener.getLocalAddress()), seed);
        serverWire = new Rough(listener.accept(), ~seed);
        Future<TlsLink> far =
            threads.submit(
                () ->
                    TlsLink.open(
                        serverWire, TRUST.engineToPeer(false, TICKET.credential()), Deadline.NONE));
        client = TlsLink.open(clientWire, clientEngine, Deadline.NONE);
        server = far.get();
      }
    }

    @Override
    public void close() {
      client.close();
      server.close();
    }
  }

  @Property(seed = "1", tries = 25)
  void theStreamSurvivesFragmentationAndKeyUpdatesThatOnlyTheReaderAnswers(@ForAll long seed)
      throws Exception {
    Random random = new Random(seed);
    byte[] data = new byte[600_000];
    random.nextBytes(data);
    ByteBuffer src = ByteBuffer.wrap(data);
    ByteBuffer dst = ByteBuffer.allocate(data.length + 1);
    try (Pair pair = new Pair(seed)) {
      boolean ended = false;
      do {
        if (src.position() < data.length) {
          if (random.nextInt(8) == 0) {
            pair.clientEngine.beginHandshake(); // In TLS 1.3, a key update that asks for one back.
          }
          pair.client.write(someOf(src, random));
        } else if (!ended) {
          pair.client.closeWrite();
          ended = true;
        }
        pair.client.flush();
      } while (pair.server.read(someOf(dst, random)) >= 0);

      assertEquals(ByteBuffer.wrap(data), dst.flip());
    }
  }

  private static ByteBuffer someOf(ByteBuffer buffer, Random random) {
    return buffer.limit(
        Math.min(
            buffer.capacity(), buffer.position() + 1 + random.nextInt(1 << random.nextInt(19))));
  }

  @Test
  void aPathThatEndsCleanlyUnderTlsIsABreak() throws Exception {
    try (Pair pair = new Pair(1)) {
      pair.clientWire.closeWrite();

      var e =
          assertThrows(
              IOException.class,
              () ->
                  new BlockingLink(pair.server, "server")
                      .read(ByteBuffer.allocate(1), Deadline.NONE));
      assertInstanceOf(EOFException.class, e.getCause());
    }
  }

  @Test
  void aChangedByteIsABreak() throws Exception {
    try (Pair pair = new Pair(1)) {
      pair.serverWire.corrupt = true;
      new BlockingLink(pair.client, "client").write(ByteBuffer.allocate(30_000), Deadline.NONE);

      var e =
          assertThrows(
              IOException.class,
              () ->
                  new BlockingLink(pair.server, "server")
                      .read(ByteBuffer.allocate(1), Deadline.NONE));
      assertInstanceOf(SSLException.class, e.getCause());
    }
  }
}
