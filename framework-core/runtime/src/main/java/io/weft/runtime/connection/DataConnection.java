package io.weft.runtime.connection;

import static java.util.Objects.requireNonNull;

import io.weft.Attempt;
import io.weft.Choice;
import io.weft.Connection;
import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.text.Text;
import io.weft.runtime.delivery.Acknowledger;
import io.weft.runtime.delivery.DeliveryTracker;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.peer.PeerLocation;
import io.weft.runtime.select.RaceOutcome;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SetupException;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.BrokenLinkException;
import io.weft.trust.Credential;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The application's connection over a committed stack. Once closed, it refers to no component. */
public final class DataConnection implements Connection {
  final BlockingLink link;

  final DeliveryTracker delivery;
  final Credential peerCredential;
  final PeerLocation peerLocation;
  final int sourcePort;

  private final Acknowledger acknowledger;
  private final String peer;
  private final String service;
  private final CurrentStack currentStack;
  private final CurrentStack controlStack;
  private final String controlAssembly;
  private final RaceOutcome outcome;
  private final List<Attempt> losers;
  private final AsyncCallQueue reads = new AsyncCallQueue();
  private final AsyncCallQueue writes = new AsyncCallQueue();
  private volatile long readTimeoutNanos = BlockingLink.NO_TIMEOUT;
  private volatile long writeTimeoutNanos = BlockingLink.NO_TIMEOUT;

  /** Commits a stack. It does not block. */
  public DataConnection(StackNegotiation winner, List<Attempt> losers, RaceOutcome outcome)
      throws SetupException {
    this.peer = winner.request.peer().toString();
    this.peerCredential = winner.peerCredential();
    this.peerLocation = winner.peerLocation();
    this.sourcePort = winner.sourcePort();
    this.service = requireNonNull(winner.request.service());
    this.currentStack = winner.currentStack;
    this.controlStack = winner.channel.currentStack();
    this.controlAssembly = controlStack.assembly();
    this.outcome = outcome;
    this.losers = winner.paths.withLosers(losers);
    // A stack that moves may be on any path by the time that it fails.
    this.link =
        winner.commit(
            describe(
                winner.plan.moves()
                    ? new Assembly(winner.plan.fixedLayers()).toString()
                    : assembly()));
    this.delivery = winner.delivery().orElseThrow();
    this.acknowledger = delivery.acknowledger;
  }

  @Override
  public String peer() {
    return peer;
  }

  @Override
  public String peerOwner() {
    return peerCredential.owner();
  }

  @Override
  public String peerTicket() {
    return peerCredential.originId();
  }

  @Override
  public List<X509Certificate> peerChain() {
    return peerCredential.chain();
  }

  @Override
  public String service() {
    return service;
  }

  @Override
  public String assembly() {
    return currentStack.assembly();
  }

  @Override
  public String controlAssembly() {
    return controlAssembly;
  }

  @Override
  public CompletableFuture<Choice> settled() {
    return outcome.settled(currentStack, controlStack);
  }

  @Override
  public List<Attempt> losers() {
    return losers;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    try {
      return acknowledger.afterRead(link.read(dst, Deadline.NONE, readTimeoutNanos));
    } catch (IOException e) {
      throw readFailed(e);
    }
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    int count = src.remaining();
    try {
      link.write(src, Deadline.NONE, writeTimeoutNanos);
    } catch (IOException e) {
      throw reported(e);
    }
    return count;
  }

  @Override
  public int tryRead(ByteBuffer dst) throws IOException {
    try {
      return acknowledger.afterRead(link.tryRead(dst));
    } catch (IOException e) {
      throw readFailed(e);
    }
  }

  @Override
  public int tryWrite(ByteBuffer src) throws IOException {
    try {
      return link.tryWrite(src);
    } catch (IOException e) {
      throw reported(e);
    }
  }

  @Override
  public boolean tryFlush() throws IOException {
    try {
      return link.tryFlush();
    } catch (IOException e) {
      throw reported(e);
    }
  }

  @Override
  public void tryShutdownOutput() throws IOException {
    try {
      link.queueEnd();
    } catch (IOException e) {
      throw reported(e);
    }
  }

  /**
   * A failed read does not tell the writer, which may be another thread, that its bytes are lost. A
   * socket is the exception, since TCP reports a reset to whichever call comes first.
   */
  private IOException readFailed(IOException failure) {
    return delivery.hasSocketSemantics() ? reported(failure) : failure;
  }

  /** A failure that leaves the connection usable, or comes from closing it, tells of no loss. */
  private IOException reported(IOException failure) {
    if (failure instanceof BrokenLinkException && !delivery.isExiting()) {
      delivery.markReported();
    }
    return failure;
  }

  @Override
  public CompletableFuture<Integer> readAsync(ByteBuffer dst) {
    return reads.submit(() -> read(dst), () -> {});
  }

  @Override
  public CompletableFuture<Integer> writeAsync(ByteBuffer src) {
    link.beginPendingWrite();
    return writes.submit(() -> writeQueued(src), link::endPendingWrite);
  }

  private int writeQueued(ByteBuffer src) throws IOException {
    try {
      return write(src);
    } catch (IOException e) {
      if (link.isOpen()) {
        delivery.markReported();
        link.abort("an asynchronous write failed: " + Text.reason(e));
      }
      throw e;
    }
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
  public void shutdownOutput() throws IOException {
    writes.awaitIdle();
    try {
      link.closeWrite(Deadline.NONE, writeTimeoutNanos);
    } catch (IOException e) {
      throw reported(e);
    }
  }

  @Override
  public boolean isOpen() {
    return link.isOpen();
  }

  @Override
  public void abort() {
    delivery.abort();
  }

  @Override
  public void close() {
    delivery.close();
    if (ExitTasks.isTooLate()) {
      delivery.awaitAndReport();
    }
  }

  @Override
  public void useSocketSemantics() {
    delivery.useSocketSemantics();
  }

  @Override
  public CompletableFuture<Boolean> delivered() {
    return delivery.observe();
  }

  @Override
  public String toString() {
    return describe(assembly());
  }

  private String describe(String stack) {
    return "the connection with " + peer + " (" + service + ", over " + stack + ")";
  }
}
