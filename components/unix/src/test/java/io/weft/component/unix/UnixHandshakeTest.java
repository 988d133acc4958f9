package io.weft.component.unix;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.poll.DescriptorWatcher;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Peer;
import io.weft.spi.Setup;
import io.weft.support.wire.FieldWriter;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import jnr.unixsocket.UnixServerSocketChannel;
import jnr.unixsocket.UnixSocketChannel;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Both ends on real sockets, with a test's queues in place of a control channel. */
class UnixHandshakeTest {
  private static final Deadline DEADLINE = Deadline.after(Duration.ofMinutes(10));

  private final String key = UUID.randomUUID().toString();
  private final BlockingQueue<byte[]> toInitiator = new LinkedBlockingQueue<>();
  private final BlockingQueue<byte[]> toAcceptor = new LinkedBlockingQueue<>();
  private final List<AutoCloseable> owned = new CopyOnWriteArrayList<>();

  @AfterEach
  void closeAll() {
    owned.reversed().forEach(Resources::closeQuietly);
  }

  private <T extends AutoCloseable> T own(T resource) {
    owned.add(resource);
    return resource;
  }

  private byte[] secret(String label) throws GeneralSecurityException {
    return MessageDigest.getInstance("SHA-256").digest((key + label).getBytes(UTF_8));
  }

  /** Starts one end, which has a wrong value for the secrets that {@code unknown} matches. */
  private Future<Link> start(boolean initiator, String unknown) {
    Object setup =
        Proxy.newProxyInstance(
            Setup.class.getClassLoader(),
            new Class<?>[] {Setup.class, Host.class, Peer.class},
            (self, method, args) ->
                switch (method.getName()) {
                  case "initiator" -> initiator;
                  case "name" -> "b.lyon";
                  case "keep" -> own(DescriptorWatcher.start());
                  case "own" -> own((Closeable) args[0]);
                  case "secret" -> secret(((String) args[0]).replaceFirst(unknown, "wrong"));
                  case "send" -> (initiator ? toAcceptor : toInitiator).add((byte[]) args[0]);
                  case "receive" -> (initiator ? toInitiator : toAcceptor).take();
                  default -> self;
                });
    FutureTask<Link> end = new FutureTask<>(() -> own(UnixHandshake.open((Setup) setup, DEADLINE)));
    Thread.ofVirtual().start(end);
    own(() -> end.cancel(true));
    return end;
  }

  private static void assertFails(Future<Link> end, String phrase) {
    Throwable cause = assertThrows(ExecutionException.class, end::get).getCause();
    assertTrue(cause instanceof IOException && cause.getMessage().contains(phrase), "" + cause);
  }

  @Test
  void callersThatAreSilentOrWrongGetNothingAndHarmNothing() throws Exception {
    Future<Link> initiator = start(true, "none");
    byte[] listening = toAcceptor.take();
    UnixSocketChannel silent = own(UnixSocketChannel.open(UnixHandshake.address(secret("name"))));
    UnixSocketChannel wrong = own(UnixSocketChannel.open(UnixHandshake.address(secret("name"))));
    wrong.write(ByteBuffer.allocate(32));
    UnixSocketChannel.open(UnixHandshake.address(secret("name"))).close();
    toAcceptor.add(listening);

    Link acceptor = start(false, "none").get();

    assertEquals(5, initiator.get().write(ByteBuffer.allocate(5)));
    assertEquals(5, acceptor.read(ByteBuffer.allocate(100)));
    assertEquals(-1, silent.read(ByteBuffer.allocate(100)));
    assertEquals(-1, wrong.read(ByteBuffer.allocate(100)));
    assertThrows(
        IOException.class,
        () -> UnixSocketChannel.open(UnixHandshake.address(secret("name"))).close());
  }

  @ParameterizedTest
  @ValueSource(strings = {"data", "ending"})
  void aCallerWithoutTheSecretIsRefused(String socket) {
    var _ = start(false, "acceptor " + socket);

    assertFails(start(true, "none"), "no caller of this user proved to be b.lyon");
  }

  @ParameterizedTest
  @ValueSource(strings = {"data", "ending"})
  void aListenerWithoutTheSecretIsRefused(String socket) {
    var _ = start(true, "initiator " + socket);

    assertFails(start(false, "none"), "did not prove to be b.lyon");
  }

  @Test
  void aNameThatNobodyHasBoundFailsAtOnce() {
    var _ = start(true, "name");

    assertFails(start(false, "none"), "must share a network namespace");
  }

  @Test
  void aFullBacklogFailsInsteadOfBlocking() throws Exception {
    own(UnixServerSocketChannel.open()).socket().bind(UnixHandshake.address(secret("name")), 0);
    own(UnixSocketChannel.open(UnixHandshake.address(secret("name"))));
    toAcceptor.add(new FieldWriter(1).toBytes());

    assertFails(start(false, "none"), "backlog");
  }
}
