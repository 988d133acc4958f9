package io.weft.rendezvous.registry;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.lifecycle.Threads;
import io.weft.rendezvous.connection.FairMessageQueue;
import io.weft.rendezvous.connection.NodeLimits;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.spi.Deadline;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The state that other threads share with the session of one node of this server: its registration,
 * the queue of messages to it, and the liveness probe. Queueing a message never blocks.
 */
public final class NodeHandle {
  private final TlsConnection client;
  private final Duration probeTimeout;
  private final Thread reader = Thread.currentThread();
  private final CountDownLatch released = new CountDownLatch(1);
  private final AtomicBoolean reportRequested = new AtomicBoolean();

  /** The grant of an address and a renewal replace it, under the lock of the node registry. */
  private volatile Registration registration;

  // Guarded by this.
  private final FairMessageQueue outbox;
  private long pongs;
  private @Nullable Deadline probeDeadline;
  private @Nullable String dismissal;
  private boolean ended;

  /** Creates the state of a node whose connection the calling thread reads. */
  public NodeHandle(TlsConnection client, Registration registration, NodeLimits limits) {
    this.client = client;
    this.registration = registration;
    probeTimeout = limits.probeTime().time();
    outbox = new FairMessageQueue(limits.queueSize().number());
  }

  public Registration registration() {
    return registration;
  }

  void setRegistration(Registration renewed) {
    registration = renewed;
  }

  /** An incarnation is no secret, so the certificates must be the same too. */
  boolean isSameProcess(NodeHandle other) {
    return registration.entry().incarnation() == other.registration.entry().incarnation()
        && client.credential().equals(other.client.credential());
  }

  /** Queues a message, unless the session has ended or that ticket's share of the queue is full. */
  synchronized boolean offer(String ticket, byte[] message) {
    if (ended || !outbox.offer(ticket, message)) {
      return false;
    }
    notifyAll();
    return true;
  }

  /** Queues a message at the front, even if the queue is full. The caller bounds their number. */
  synchronized void putFirst(byte[] message) {
    outbox.putFirst(message);
    notifyAll();
  }

  /** Waits for the next queued message, and returns null once the session has ended. */
  public synchronized byte @Nullable [] take() throws InterruptedException {
    while (outbox.isEmpty() && !ended) {
      wait();
    }
    return ended ? null : outbox.removeFirst();
  }

  /** Asks the node which paths it uses. */
  public void requestReport() {
    reportRequested.set(true);
    offer(FairMessageQueue.SERVER, new BootstrapMessage.Inquire().encode());
  }

  /** Returns whether a report was requested. Each request admits one report. */
  public boolean acceptsReport() {
    return reportRequested.getAndSet(false);
  }

  /**
   * Returns whether this node keeps its name against a claimant. Against its own owner, it must
   * answer a ping in time. Against another owner it only has to stay connected, and the ping
   * detects a connection that has just broken.
   */
  boolean keepsNameAgainst(Registration claimant) throws InterruptedIOException {
    try {
      boolean answers = answersProbe();
      if (answers || registration.sameOwner(claimant)) {
        return answers;
      }
      if (!hasEnded()) {
        return true;
      }
      released.await(); // Only then is any reservation in the directory.
      return false;
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }

  /** Returns whether the node answers a ping in time. Concurrent callers share one ping. */
  private synchronized boolean answersProbe() throws InterruptedException {
    if (probeDeadline == null) {
      probeDeadline = Deadline.after(probeTimeout);
      putFirst(new BootstrapMessage.Ping().encode());
    }
    Deadline deadline = probeDeadline;
    long before = pongs;
    while (pongs == before && !ended && !deadline.expired()) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline.remainingNanos());
    }
    return pongs != before && !ended;
  }

  public synchronized void onPong() {
    pongs++;
    probeDeadline = null;
    notifyAll();
  }

  /** Ends the session from another thread. The session sends the reason to the node. */
  public synchronized void dismiss(String reason) {
    if (!ended) {
      dismissal = reason;
      reader.interrupt();
    }
  }

  /** For the reader. Returns the reason given to {@link #dismiss}, and clears its interrupt. */
  public synchronized @Nullable String end() {
    if (!ended && dismissal != null) {
      Thread.interrupted();
    }
    ended = true;
    outbox.removeAll();
    notifyAll();
    return dismissal;
  }

  synchronized boolean hasEnded() {
    return ended;
  }

  /** Signals that the session has given up its name. */
  public void markReleased() {
    released.countDown();
  }
}
