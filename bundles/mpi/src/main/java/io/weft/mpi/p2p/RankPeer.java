package io.weft.mpi.p2p;

import static java.util.Objects.requireNonNull;

import io.weft.Connection;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.job.RankLocation;
import io.weft.mpi.progress.ProgressEngine;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The point-to-point protocol with one process, which may be this one. A short message is sent
 * eagerly while the receiver's credit lasts. Any other uses MPI's rendezvous protocol: the sender
 * offers it, and sends the data when a matching receive grants the offer. An engine has one object
 * for each process. Guarded by the engine's lock.
 */
public final class RankPeer implements MessagePeer {
  /** Its rank in this job, or -1 if it belongs to another. */
  final int jobRank;

  /** Set once this end has dialled, or has accepted the peer's connection. */
  boolean connecting;

  /** Whether a message was sent to it since the last disconnect, or the report of its loss. */
  boolean unconfirmed;

  @Nullable Connection connection;
  @Nullable Fault failure;

  private final EngineLimits limits;
  private final ProgressEngine progress;
  private final MessagePools pools;
  private final MailboxTable mailboxes;
  private final PeerFailureHandler failures;
  private final FrameSender sender;
  private final FrameReceiver receiver;
  private final RankLocation location;
  private final boolean self;
  private final long eagerLimit;

  // As a sender.
  private final Map<Long, Transfer> offered = new HashMap<>();
  private long lastOffer;
  private long credit;

  // As a receiver: the credit in use, and the part of it that is yet to be returned.
  private long held;
  private long owed;

  /** Its offers that no receive has granted yet, by their numbers. */
  private final Map<Long, UnexpectedMessage> offersHeld = new HashMap<>();

  RankPeer(
      ProtocolState state,
      PeerFailureHandler failures,
      Consumer<RankPeer> dialer,
      RankLocation location,
      RankLocation here,
      int jobRank) {
    this.limits = state.limits();
    this.progress = state.progress();
    this.pools = state.pools();
    this.mailboxes = state.mailboxes();
    this.failures = failures;
    this.jobRank = jobRank;
    this.location = location;
    this.self = location.node().equals(here.node());
    this.eagerLimit = location.site().equals(here.site()) ? limits.nearEager() : limits.farEager();
    this.credit = self ? limits.window() : EngineLimits.INITIAL_CREDIT;
    this.sender = new FrameSender(this, state, failures, dialer);
    this.receiver = new FrameReceiver(this, state, failures);
  }

  public RankLocation location() {
    return location;
  }

  /** Returns the stack of the connection with it, or null while there is none. */
  public @Nullable String assembly() {
    return progress.getLocked(() -> connection == null ? null : connection.assembly());
  }

  @Override
  public String toString() {
    return location.node();
  }

  void attach(Connection opened) {
    connection = opened;
    sender.open(opened, progress.register(opened, this));
    sender.add(MpiFrame.control(MpiFrame.CREDIT, 0, limits.window() - EngineLimits.INITIAL_CREDIT));
    progress.signalEvent();
  }

  @Override
  public boolean isConnected() {
    return connection != null;
  }

  /** Tells whether no frame waits to be written. */
  boolean isIdle() {
    return sender.isIdle();
  }

  @Override
  public void serve() {
    sender.resume();
    read();
  }

  /** Reads what has arrived, and tells whether there was anything. */
  boolean read() {
    return connection != null && receiver.read(connection);
  }

  /** As {@link Channel#receiveInline}. It would not write, so nothing may be left to write. */
  int receiveInline(int mailbox, int source, int tag, MessageData room) {
    return connection != null && sender.isIdle()
        ? receiver.readInline(connection, mailbox, source, tag, room)
        : -1;
  }

  /** Tells whether {@link #sendInline} can take a message of that length now. */
  boolean sendsInline(long bytes) {
    return bytes <= eagerLimit
        && bytes + UnexpectedMessage.OVERHEAD_BYTES <= credit
        && sender.takesInline(bytes);
  }

  /** Copies and writes an eager message. It takes no object unless the link is full. */
  Transfer sendInline(int mailbox, int source, int tag, MessageData data) {
    credit -= data.bytes() + UnexpectedMessage.OVERHEAD_BYTES;
    unconfirmed = true;
    return sender.writeInline(mailbox, source, tag, data);
  }

  /** Queues an eager message or an offer. */
  Transfer send(int mailbox, int source, int tag, MessageData data, boolean synchronous) {
    Transfer send = pools.transfer();
    send.peer = this;
    send.data = data;
    send.bytes = data.bytes();
    MpiFrame frame = send.frame;
    frame.mailbox = mailbox;
    frame.source = source;
    frame.tag = tag;
    long cost = send.bytes + UnexpectedMessage.OVERHEAD_BYTES;
    boolean eager = !synchronous && send.bytes <= eagerLimit;
    if (eager && cost > credit) {
      serve(); // A rank that only sends would not see its credit come back.
    }
    if (failure != null) {
      send.fail(failure);
    } else if (eager && cost <= credit) {
      credit -= cost;
      unconfirmed = true;
      frame.kind = MpiFrame.EAGER;
      if (self) {
        copyToSelf(send);
      } else {
        sender.add(frame);
      }
    } else {
      unconfirmed = true;
      frame.kind = MpiFrame.OFFER;
      frame.id = ++lastOffer;
      frame.amount = send.bytes;
      frame.head = MpiFrame.head(data, send.bytes);
      offered.put(frame.id, send);
      progress.expect(this);
      sendControl(frame);
    }
    return send;
  }

  private void copyToSelf(Transfer send) {
    held += send.bytes + UnexpectedMessage.OVERHEAD_BYTES;
    UnexpectedMessage message = pools.message(this, send.frame, send.bytes, 0);
    send.data.copyTo(message.data, send.bytes);
    send.finish();
    onMessage(send.frame.mailbox, message);
  }

  /** Sends a frame that has no payload. */
  private void sendControl(MpiFrame frame) {
    if (!self) {
      sender.add(frame);
      return;
    }
    try {
      onControl(frame);
    } catch (ProtocolException e) {
      failures.lose(this, e);
    }
  }

  @Override
  public void withdraw(Transfer send) {
    sendControl(MpiFrame.control(MpiFrame.WITHDRAW, send.frame.id, 0));
  }

  /** Acts on a frame that has no payload. */
  void onControl(MpiFrame frame) throws ProtocolException {
    switch (frame.kind) {
      case MpiFrame.CREDIT -> credit += frame.amount;
      case MpiFrame.OFFER -> {
        if (offersHeld.size() == EngineLimits.MAX_OFFERS) {
          throw new ProtocolException(
              "more than " + EngineLimits.MAX_OFFERS + " of its sends wait for a receive");
        }
        UnexpectedMessage offer = pools.message(this, frame, frame.amount, frame.id);
        if (frame.id == 0 || offersHeld.putIfAbsent(frame.id, offer) != null) {
          throw new ProtocolException("it sent an offer with the invalid number " + frame.id);
        }
        onMessage(frame.mailbox, offer);
      }
      case MpiFrame.GRANT -> {
        Transfer send = offered.get(frame.id);
        if (send == null || frame.amount > send.bytes) {
          throw new ProtocolException("it asked for bytes that were not offered");
        }
        offered.remove(frame.id);
        send.bytes = frame.amount;
        send.frame.kind = MpiFrame.DATA;
        sender.addGranted(send.frame);
      }
      case MpiFrame.WITHDRAW -> {
        UnexpectedMessage offer = offersHeld.get(frame.id);
        if (offer != null && offer.queued.remove()) {
          discard(offer);
          sendControl(MpiFrame.control(MpiFrame.WITHDRAWN, frame.id, 0));
        }
      }
      case MpiFrame.WITHDRAWN -> {
        Transfer send = offered.remove(frame.id);
        if (send != null) {
          send.finishCancelled();
        }
      }
      default -> throw new ProtocolException("it sent a frame of the unknown kind " + frame.kind);
    }
  }

  /** Charges an eager message, whose header has arrived, to the sender's credit. */
  void charge(int length) throws ProtocolException {
    held += length + UnexpectedMessage.OVERHEAD_BYTES;
    if (held > limits.window()) {
      throw new ProtocolException("it sent more than its credit of " + limits.window() + " bytes");
    }
  }

  /** Returns the credit of an eager message that has been consumed, in batches. */
  void refund(long length) {
    owed += length + UnexpectedMessage.OVERHEAD_BYTES;
    if (owed >= limits.window() / 4) {
      MpiFrame frame = MpiFrame.control(MpiFrame.CREDIT, 0, owed);
      held -= owed;
      owed = 0;
      sendControl(frame);
    }
  }

  /** Gives a whole eager message, or an offer, to its receive, or keeps it for one. */
  void onMessage(int mailboxId, UnexpectedMessage message) {
    ChannelMailbox mailbox = mailboxes.get(mailboxId);
    if (mailbox == null) {
      discard(message);
      return;
    }
    Transfer receive = mailbox.posted.take(message.source, message.tag);
    if (receive != null) {
      deliver(message, receive);
    } else {
      mailbox.unexpected.add(message.queued, message.source, message.tag);
      progress.signalEvent();
    }
  }

  @Override
  public void deliver(UnexpectedMessage message, Transfer receive) {
    receive.match(this, message.source, message.tag, message.bytes);
    if (message.offer == 0) {
      message.data.copyTo(receive.data, receive.bytes);
      receive.finish();
    } else if (failure != null) {
      receive.fail(failure);
    } else if (self) {
      Transfer send = requireNonNull(offered.remove(message.offer));
      send.data.copyTo(receive.data, receive.bytes);
      send.finish();
      receive.finish();
    } else {
      receiver.expect(receive);
      sender.add(MpiFrame.control(MpiFrame.GRANT, message.offer, receive.bytes));
    }
    discard(message);
  }

  @Override
  public void discard(UnexpectedMessage message) {
    if (message.offer == 0) {
      refund(message.bytes);
    } else {
      offersHeld.remove(message.offer);
    }
    pools.put(message);
  }

  /** Fails all that is under way. Whole messages that have arrived can still be received. */
  void fail(Fault fault) {
    failure = fault;
    connection = null;
    sender.fail(fault);
    receiver.fail(fault);
    offered.values().forEach(send -> send.fail(fault));
    offered.clear();
  }
}
