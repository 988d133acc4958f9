package io.weft.mpi.engine;

import static java.util.Objects.requireNonNull;

import io.weft.Connection;
import io.weft.mpi.data.Fault;
import io.weft.mpi.job.RankLocation;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Another process, or this one, and the protocol with it. A short message goes at once while the
 * receiver's credit lasts. Any other is offered, and goes when a receive has matched it. An engine
 * has one object for each process. Guarded by the engine's lock.
 */
public final class Peer implements MessagePeer {
  /** Its rank in this job, or -1 if it belongs to another. */
  final int jobRank;

  /** Set once this end has dialled, or has taken the peer's call. */
  boolean called;

  /** Whether a message was sent to it since the last disconnect, or the report of its loss. */
  boolean unconfirmed;

  @Nullable Connection connection;
  @Nullable Fault failure;

  private final Limits limits;
  private final Progress progress;
  private final Stock pools;
  private final Mailboxes mailboxes;
  private final PeerFailures failures;
  private final Outlet outlet;
  private final Inlet inlet;
  private final RankLocation place;
  private final boolean self;
  private final long eagerLimit;

  // As a sender.
  private final Map<Long, Transfer> offered = new HashMap<>();
  private long lastOffer;
  private long credit;

  // As a receiver. What is held includes what is owed.
  private long held;
  private long owed;
  private int offersHeld;

  Peer(
      ProtocolState state,
      PeerFailures failures,
      Consumer<Peer> dialer,
      RankLocation place,
      RankLocation here,
      int jobRank) {
    this.limits = state.limits();
    this.progress = state.progress();
    this.pools = state.pools();
    this.mailboxes = state.mailboxes();
    this.failures = failures;
    this.jobRank = jobRank;
    this.place = place;
    this.self = place.node().equals(here.node());
    this.eagerLimit = place.site().equals(here.site()) ? limits.nearEager() : limits.farEager();
    this.credit = self ? limits.window() : Limits.FIRST_CREDIT;
    this.outlet = new Outlet(this, state, failures, dialer);
    this.inlet = new Inlet(this, state, failures);
  }

  /** Returns where the process is. */
  public RankLocation place() {
    return place;
  }

  /** Returns the stack of the connection with it, or null while there is none. */
  public @Nullable String assembly() {
    progress.lock();
    try {
      return connection == null ? null : connection.assembly();
    } finally {
      progress.unlock();
    }
  }

  @Override
  public String toString() {
    return place.node();
  }

  void attach(Connection opened) {
    connection = opened;
    outlet.open(opened, progress.register(opened, this));
    outlet.add(Frame.control(Frame.CREDIT, 0, limits.window() - Limits.FIRST_CREDIT));
  }

  @Override
  public boolean isConnected() {
    return connection != null;
  }

  /** Tells whether no frame waits to be written. */
  boolean isIdle() {
    return outlet.isIdle();
  }

  @Override
  public void serve() {
    outlet.resume();
    read();
  }

  void read() {
    if (connection != null) {
      inlet.read(connection);
    }
  }

  void send(Transfer send, boolean synchronous) {
    Frame frame = send.frame;
    long cost = send.bytes + Arrival.OVERHEAD_BYTES;
    boolean eager = !synchronous && send.bytes <= eagerLimit;
    if (eager && cost > credit) {
      serve(); // A rank that only sends would not see its credit come back.
    }
    if (failure != null) {
      send.fail(failure);
    } else if (eager && cost <= credit) {
      credit -= cost;
      unconfirmed = true;
      frame.kind = Frame.EAGER;
      if (self) {
        copyToSelf(send);
      } else {
        outlet.add(frame);
      }
    } else {
      unconfirmed = true;
      frame.kind = Frame.OFFER;
      frame.id = ++lastOffer;
      frame.amount = send.bytes;
      frame.head = Frame.head(send.memory, send.at, send.bytes);
      offered.put(frame.id, send);
      progress.expect(this);
      signal(frame);
    }
  }

  private void copyToSelf(Transfer send) {
    held += send.bytes + Arrival.OVERHEAD_BYTES;
    Arrival arrival = pools.arrival(this, send.frame, send.bytes, 0);
    MemorySegment.copy(send.memory, send.at, arrival.data, 0, send.bytes);
    send.finish();
    arrived(send.frame.mailbox, arrival);
  }

  /** Sends a frame that has no payload. */
  private void signal(Frame frame) {
    if (!self) {
      outlet.add(frame);
      return;
    }
    try {
      signalled(frame);
    } catch (ProtocolException e) {
      failures.lose(this, e);
    }
  }

  @Override
  public void withdraw(Transfer send) {
    Frame frame = Frame.control(Frame.WITHDRAW, send.frame.id, 0);
    frame.mailbox = send.frame.mailbox;
    frame.source = send.frame.source;
    signal(frame);
  }

  /** Acts on a frame that has no payload. */
  void signalled(Frame frame) throws ProtocolException {
    switch (frame.kind) {
      case Frame.CREDIT -> credit += frame.amount;
      case Frame.OFFER -> {
        if (++offersHeld > Limits.MOST_OFFERS || frame.id == 0) {
          throw new ProtocolException(
              "more than " + Limits.MOST_OFFERS + " of its sends wait for a receive");
        }
        arrived(frame.mailbox, pools.arrival(this, frame, frame.amount, frame.id));
      }
      case Frame.GRANT -> {
        Transfer send = offered.get(frame.id);
        if (send == null || frame.amount > send.bytes) {
          throw new ProtocolException("it asked for bytes that were not offered");
        }
        offered.remove(frame.id);
        send.bytes = frame.amount;
        send.frame.kind = Frame.DATA;
        outlet.addGranted(send.frame);
      }
      case Frame.WITHDRAW -> {
        Mailbox mailbox = mailboxes.get(frame.mailbox);
        Arrival offer = mailbox == null ? null : mailbox.findOffer(this, frame.source, frame.id);
        if (mailbox != null && offer != null) {
          mailbox.remove(offer);
          discard(offer);
          signal(Frame.control(Frame.WITHDRAWN, frame.id, 0));
        }
      }
      case Frame.WITHDRAWN -> {
        Transfer send = offered.remove(frame.id);
        if (send != null) {
          send.finishCancelled();
        }
      }
      default -> throw new ProtocolException("it sent a frame of the unknown kind " + frame.kind);
    }
  }

  /** Books an eager message whose header has come. */
  void charge(int length) throws ProtocolException {
    held += length + Arrival.OVERHEAD_BYTES;
    if (held > limits.window()) {
      throw new ProtocolException("it sent more than its credit of " + limits.window() + " bytes");
    }
  }

  /** Books an eager message that takes no more room here. */
  void refund(long length) {
    owed += length + Arrival.OVERHEAD_BYTES;
    if (owed >= limits.window() / 4) {
      Frame frame = Frame.control(Frame.CREDIT, 0, owed);
      held -= owed;
      owed = 0;
      signal(frame);
    }
  }

  /** Gives a whole eager message, or an offer, to its receive, or keeps it for one. */
  void arrived(int mailboxId, Arrival arrival) {
    Mailbox mailbox = mailboxes.get(mailboxId);
    if (mailbox == null) {
      discard(arrival);
      return;
    }
    Transfer receive = mailbox.takeReceive(arrival.source, arrival.tag);
    if (receive != null) {
      deliver(arrival, receive);
    } else {
      mailbox.add(arrival);
      progress.happened();
    }
  }

  @Override
  public void deliver(Arrival arrival, Transfer receive) {
    receive.match(this, arrival.source, arrival.tag, arrival.bytes);
    if (arrival.offer == 0) {
      MemorySegment.copy(arrival.data, 0, receive.memory, receive.at, receive.bytes);
      receive.finish();
    } else if (failure != null) {
      receive.fail(failure);
    } else if (self) {
      Transfer send = requireNonNull(offered.remove(arrival.offer));
      MemorySegment.copy(send.memory, send.at, receive.memory, receive.at, receive.bytes);
      send.finish();
      receive.finish();
    } else {
      inlet.expect(receive);
      outlet.add(Frame.control(Frame.GRANT, arrival.offer, receive.bytes));
    }
    discard(arrival);
  }

  @Override
  public void discard(Arrival arrival) {
    if (arrival.offer == 0) {
      refund(arrival.bytes);
    } else {
      offersHeld--;
    }
    pools.put(arrival);
  }

  /** Fails all that is under way. Whole messages that have arrived can still be received. */
  void fail(Fault fault) {
    failure = fault;
    connection = null;
    outlet.fail(fault);
    inlet.fail(fault);
    offered.values().forEach(send -> send.fail(fault));
    offered.clear();
  }
}
