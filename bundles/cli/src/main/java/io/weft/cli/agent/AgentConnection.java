package io.weft.cli.agent;

import static io.weft.cli.agent.AgentProtocol.ASK_STACK;
import static io.weft.cli.agent.AgentProtocol.ASSEMBLY;
import static io.weft.cli.agent.AgentProtocol.CERTIFICATE;
import static io.weft.cli.agent.AgentProtocol.CLOSE;
import static io.weft.cli.agent.AgentProtocol.CONTROL_ASSEMBLY;
import static io.weft.cli.agent.AgentProtocol.DELIVERED;
import static io.weft.cli.agent.AgentProtocol.FLAG;
import static io.weft.cli.agent.AgentProtocol.INPUT_ENDED;
import static io.weft.cli.agent.AgentProtocol.NODE;
import static io.weft.cli.agent.AgentProtocol.NUMBER;
import static io.weft.cli.agent.AgentProtocol.OWNER;
import static io.weft.cli.agent.AgentProtocol.READ_FAILED;
import static io.weft.cli.agent.AgentProtocol.SETTLED;
import static io.weft.cli.agent.AgentProtocol.SHUT_DOWN;
import static io.weft.cli.agent.AgentProtocol.STACK;
import static io.weft.cli.agent.AgentProtocol.TEXT;
import static io.weft.cli.agent.AgentProtocol.TICKET;
import static io.weft.cli.agent.AgentProtocol.WRITE_FAILED;

import io.weft.Attempt;
import io.weft.Choice;
import io.weft.Connection;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.BrokenLinkException;
import io.weft.support.link.SocketLink;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** A command's end of a connection that an agent holds. {@link ConnectionRelay} is the other. */
final class AgentConnection implements Connection {
  /** The system grants what its limit allows. A larger buffer saves context switches. */
  static final int SOCKET_BUFFER_BYTES = 1 << 20;

  private record Settled(String assembly, String controlAssembly) implements Choice {}

  private final AgentChannel channel;
  private final BlockingLink data;
  private final String peer;
  private final String peerOwner;
  private final String peerTicket;
  private final List<byte[]> peerChain;
  private final String service;
  private final String controlAssembly;
  private final List<Attempt> losers;

  /** Completes with why the input broke, or with nothing if it ended cleanly. */
  private final CompletableFuture<Optional<String>> inputEnd = new CompletableFuture<>();

  private final CompletableFuture<Choice> settled = new CompletableFuture<>();
  private final CompletableFuture<Boolean> delivered = new CompletableFuture<>();
  private final Queue<CompletableFuture<Boolean>> stackQueries = new ConcurrentLinkedQueue<>();
  private final AtomicReference<CompletableFuture<Integer>> lastRead = idle();
  private final AtomicReference<CompletableFuture<Integer>> lastWrite = idle();
  private final AtomicInteger pendingWrites = new AtomicInteger();
  private final AtomicLong written = new AtomicLong();
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile String assembly;
  private volatile boolean cutShort;
  private volatile boolean lossReported;
  private volatile boolean endQueued;
  private volatile long readTimeoutNanos = BlockingLink.NO_TIMEOUT;
  private volatile long writeTimeoutNanos = BlockingLink.NO_TIMEOUT;

  /** Takes over the channel on which the agent in {@code folder} has sent {@code connected}. */
  AgentConnection(Path folder, AgentChannel channel, String service, Fields connected)
      throws IOException {
    this.channel = channel;
    this.service = service;
    peer = connected.text(NODE);
    peerOwner = connected.text(OWNER);
    peerTicket = connected.text(TICKET);
    peerChain = connected.all(CERTIFICATE);
    assembly = connected.text(ASSEMBLY);
    controlAssembly = connected.text(CONTROL_ASSEMBLY);
    losers = AgentProtocol.attempts(connected);
    ByteBuffer first = ByteBuffer.allocate(1 + Long.BYTES);
    first.put((byte) AgentProtocol.DATA_SOCKET).putLong(connected.number(NUMBER));
    SocketChannel socket = AgentSocket.dial(folder, first.array());
    data = new BlockingLink(new SocketLink(socket), toString());
    socket.setOption(StandardSocketOptions.SO_SNDBUF, SOCKET_BUFFER_BYTES);
    Threads.startDaemon("weft-agent-events", this::readEvents);
  }

  private static AtomicReference<CompletableFuture<Integer>> idle() {
    return new AtomicReference<>(CompletableFuture.completedFuture(0));
  }

  private void readEvents() {
    try {
      while (!delivered.isDone()) {
        Fields event = channel.receive();
        switch (event.type()) {
          case INPUT_ENDED -> inputEnd.complete(Optional.empty());
          case READ_FAILED -> inputEnd.complete(Optional.of(event.text(TEXT)));
          case WRITE_FAILED -> data.refuseWrites(event.text(TEXT));
          case DELIVERED -> delivered.complete(event.has(FLAG));
          case SETTLED ->
              settled.complete(new Settled(event.text(ASSEMBLY), event.text(CONTROL_ASSEMBLY)));
          case STACK -> {
            assembly = event.text(ASSEMBLY);
            Optional.ofNullable(stackQueries.poll()).ifPresent(query -> query.complete(true));
          }
          default -> throw AgentProtocol.unexpected(event);
        }
      }
    } catch (IOException e) {
      data.refuseWrites("the agent has stopped");
    } finally {
      channel.close();
      inputEnd.complete(Optional.of(this + " broke: the agent has stopped"));
      settled.complete(new Settled(assembly, controlAssembly));
      delivered.complete(false);
      stackQueries.forEach(query -> query.complete(false));
    }
  }

  @Override
  public String peer() {
    return peer;
  }

  @Override
  public String peerOwner() {
    return peerOwner;
  }

  @Override
  public String peerTicket() {
    return peerTicket;
  }

  @Override
  public List<X509Certificate> peerChain() {
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      List<X509Certificate> chain = new ArrayList<>();
      for (byte[] encoded : peerChain) {
        chain.add((X509Certificate) factory.generateCertificate(new ByteArrayInputStream(encoded)));
      }
      return List.copyOf(chain);
    } catch (CertificateException e) {
      throw new IllegalStateException("the agent sent a bad certificate", e);
    }
  }

  @Override
  public String service() {
    return service;
  }

  /** Asks the agent, since the stream may have moved. */
  @Override
  public String assembly() {
    CompletableFuture<Boolean> query = new CompletableFuture<>();
    stackQueries.add(query);
    if (!delivered.isDone()) {
      channel.sendQuietly(new FieldWriter(ASK_STACK));
      query
          .completeOnTimeout(false, AgentChannel.LOCAL_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
          .join();
    }
    return assembly;
  }

  @Override
  public String controlAssembly() {
    return controlAssembly;
  }

  @Override
  public CompletableFuture<Choice> settled() {
    return settled.copy();
  }

  @Override
  public List<Attempt> losers() {
    return losers;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    try {
      int count = data.read(dst, Deadline.NONE, readTimeoutNanos);
      return count < 0 ? endOfInput() : count;
    } catch (BrokenLinkException e) {
      return endOfInput();
    }
  }

  @Override
  public int tryRead(ByteBuffer dst) throws IOException {
    try {
      int count = data.tryRead(dst);
      return count < 0 ? endOfInput() : count;
    } catch (BrokenLinkException e) {
      return endOfInput();
    }
  }

  /** The agent sends the outcome before it ends the data socket, so this does not wait long. */
  private int endOfInput() throws IOException {
    Optional<String> failure = inputEnd.join();
    if (failure.isPresent()) {
      throw new IOException(failure.get());
    }
    return -1;
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    int count = src.remaining();
    pendingWrites.incrementAndGet();
    try {
      data.write(src, Deadline.NONE, writeTimeoutNanos);
      return count;
    } catch (BrokenLinkException e) {
      lossReported = true;
      throw e;
    } finally {
      written.addAndGet(count - src.remaining());
      cutShort = src.hasRemaining();
      pendingWrites.decrementAndGet();
    }
  }

  @Override
  public int tryWrite(ByteBuffer src) throws IOException {
    try {
      int count = data.tryWrite(src);
      written.addAndGet(count);
      return count;
    } catch (BrokenLinkException e) {
      lossReported = true;
      throw e;
    }
  }

  @Override
  public boolean tryFlush() throws IOException {
    boolean flushed = data.tryFlush();
    if (flushed && endQueued) {
      endQueued = false;
      confirmEnd();
    }
    return flushed;
  }

  @Override
  public void tryShutdownOutput() throws IOException {
    data.queueEnd();
    endQueued = true;
  }

  @Override
  public void shutdownOutput() throws IOException {
    lastWrite.get().exceptionally(_ -> 0).join();
    data.closeWrite(Deadline.NONE, writeTimeoutNanos);
    confirmEnd();
  }

  private void confirmEnd() throws IOException {
    channel.send(new FieldWriter(SHUT_DOWN).number(NUMBER, written.get()));
  }

  @Override
  public CompletableFuture<Integer> readAsync(ByteBuffer dst) {
    return after(lastRead, () -> read(dst));
  }

  @Override
  public CompletableFuture<Integer> writeAsync(ByteBuffer src) {
    pendingWrites.incrementAndGet();
    return after(
        lastWrite,
        () -> {
          try {
            return write(src);
          } catch (IOException e) {
            abort();
            throw e;
          } finally {
            pendingWrites.decrementAndGet();
          }
        });
  }

  /** Runs a call in the background, once the one before it has ended. */
  private static CompletableFuture<Integer> after(
      AtomicReference<CompletableFuture<Integer>> last, Callable<Integer> call) {
    CompletableFuture<Integer> result = new CompletableFuture<>();
    Runnable task =
        () -> {
          try {
            result.complete(call.call());
          } catch (Exception e) {
            result.completeExceptionally(e);
          }
        };
    var _ = last.getAndSet(result).handle((_, _) -> Threads.startVirtual("weft-async", task));
    return result.copy();
  }

  @Override
  public InputStream inputStream() {
    return Channels.newInputStream(this);
  }

  @Override
  public OutputStream outputStream() {
    return Channels.newOutputStream(this);
  }

  @Override
  public void setReadTimeout(Duration timeout) {
    readTimeoutNanos = BlockingLink.timeoutNanos(timeout);
  }

  @Override
  public void setWriteTimeout(Duration timeout) {
    writeTimeoutNanos = BlockingLink.timeoutNanos(timeout);
  }

  @Override
  public boolean isOpen() {
    return !closed.get();
  }

  @Override
  public void abort() {
    if (!closed.getAndSet(true)) {
      lossReported = true;
      drop();
    }
  }

  private void drop() {
    data.close();
    channel.close();
    delivered.complete(false);
  }

  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    boolean writing = pendingWrites.get() > 0;
    data.close();
    if (writing || pendingWrites.get() > 0 || cutShort) {
      drop();
    } else {
      channel.sendQuietly(new FieldWriter(CLOSE).number(NUMBER, written.get()));
    }
  }

  /** The agent cannot tell an exit from a crash, so it has no way to honour this. */
  @Override
  public void useSocketSemantics() {
    throw new UnsupportedOperationException("a connection through an agent breaks at the exit");
  }

  @Override
  public CompletableFuture<Boolean> delivered() {
    lossReported = true;
    return delivered.copy();
  }

  /** Closes, waits for delivery, and throws for a loss of which the caller does not know. */
  void finish() throws IOException {
    close();
    if (!delivered.join() && written.get() > 0 && !lossReported) {
      throw new IOException(
          "what was written to " + peer + " (" + service + ") may not have been delivered");
    }
  }

  @Override
  public String toString() {
    return "the connection with " + peer + " (" + service + ", through the agent)";
  }
}
