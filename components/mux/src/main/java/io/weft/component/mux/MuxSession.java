package io.weft.component.mux;

import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.text.Text;
import io.weft.spi.Link;
import io.weft.spi.Multiplexer;
import io.weft.support.flow.FrameTransport;
import io.weft.support.flow.Frames;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of a shared link: it dispatches frames to the streams, and sends theirs. Credit bounds
 * each stream's input, so the link is always read and no stream blocks another.
 */
final class MuxSession implements Multiplexer, FrameTransport.Client, Frames.Handler {
  private static final int MAX_STREAMS = 32_768;

  /** Each data frame of this stream is one message of the runtime. */
  private static final long MESSAGES = 0;

  private static final Duration IDLE_TIME = Duration.ofSeconds(2);

  final FrameTransport transport;
  final FrameQueue sendQueue;
  private final AtomicLong lastNumber = new AtomicLong();
  private final Map<Long, MuxStream> streams = new ConcurrentHashMap<>();
  private final PeriodicTask idleTimer = PeriodicTask.of(IDLE_TIME, this::returnIdleCredit);
  private volatile @Nullable Consumer<byte[]> receiver;
  private volatile @Nullable String failure;

  // For the thread that reads the link.
  private final Frames frames = new Frames();
  private final ByteArrayOutputStream message = new ByteArrayOutputStream();
  private boolean replyDue;

  /** Creates a session with no threads. {@link #start} creates a running one. */
  MuxSession(Link link) {
    transport = FrameTransport.over(link, "mux", this);
    sendQueue = new FrameQueue(transport);
  }

  static MuxSession start(Link link) {
    MuxSession session = new MuxSession(link);
    session.idleTimer.start();
    session.transport.start();
    return session;
  }

  /** Adds the initiator's end of a new stream. */
  MuxStream open(long earlyCredit, TicketBudget budget) throws IOException {
    MuxStream stream = add(lastNumber.incrementAndGet(), budget);
    stream.beginAsInitiator(earlyCredit);
    return stream;
  }

  /** Adds the acceptor's end of a stream, whose initiator has that first window. */
  MuxStream accept(long number, long window, long earlyCredit, TicketBudget budget)
      throws IOException {
    if (number == MESSAGES || window < 1 || window > MuxStream.MAX_CREDIT) {
      throw new ProtocolException(
          "the other end opened stream " + number + " with window " + window);
    }
    MuxStream stream = add(number, budget);
    stream.beginAsAcceptor(window, earlyCredit);
    transport.sendSoon();
    return stream;
  }

  private synchronized MuxStream add(long number, TicketBudget budget) throws IOException {
    checkNotFailed();
    if (streams.containsKey(number)) {
      throw new ProtocolException("the number of the stream is in use");
    }
    if (streams.size() >= MAX_STREAMS || sendQueue.isOverloaded()) {
      throw new IOException(
          "the link carries " + MAX_STREAMS + " streams, which is its limit, or is not being read");
    }
    MuxStream stream = new MuxStream(this, number, budget);
    streams.put(number, stream);
    return stream;
  }

  private void checkNotFailed() throws IOException {
    String reason = failure;
    if (reason != null) {
      throw new IOException(reason);
    }
  }

  @Override
  public void send(byte[] bytes) throws IOException {
    if (bytes.length < 1 || bytes.length > MAX_MESSAGE_BYTES) {
      throw new IllegalArgumentException(
          "a message has " + bytes.length + " bytes; expected 1 to " + MAX_MESSAGE_BYTES);
    }
    checkNotFailed();
    if (sendQueue.isOverloaded()) {
      throw new IOException("the shared link is not being read");
    }
    sendQueue.putUrgentData(MESSAGES, bytes);
    transport.sendSoon();
  }

  @Override
  public void receiveWith(Consumer<byte[]> messageReceiver) {
    receiver = messageReceiver;
  }

  void remove(MuxStream stream) {
    streams.remove(stream.number, stream);
  }

  private void returnIdleCredit() {
    streams.values().forEach(MuxStream::returnCreditIfIdle);
    transport.send();
  }

  @Override
  public void received(ByteBuffer bytes) throws IOException {
    frames.split(bytes, this);
    if (replyDue) {
      replyDue = false;
      transport.sendSoon();
    }
  }

  /** Frames for a stream that this end has closed are dropped. */
  @Override
  public void frame(int type, long number, long value) throws IOException {
    MuxStream stream = streams.get(number);
    if (stream != null) {
      replyDue |= stream.receive(type, value);
    }
  }

  @Override
  public void data(long number, int before, ByteBuffer piece) throws IOException {
    if (number == MESSAGES) {
      byte[] bytes = new byte[piece.remaining()];
      piece.get(bytes);
      message.writeBytes(bytes);
      return;
    }
    MuxStream stream = streams.get(number);
    if (stream != null) {
      stream.inbox.put(piece);
    }
  }

  @Override
  public void dataEnded(int length) throws ProtocolException {
    if (message.size() > 0) {
      Consumer<byte[]> target = receiver;
      if (target == null || length > MAX_MESSAGE_BYTES) {
        throw new ProtocolException("the other end sent a message too early, or too long a one");
      }
      byte[] whole = message.toByteArray();
      message.reset();
      target.accept(whole);
    }
  }

  @Override
  public void refill() {
    sendQueue.drain();
  }

  @Override
  public boolean awaitsRoom() {
    return sendQueue.isWaiting();
  }

  @Override
  public void ended(@Nullable IOException cause) {
    String reason = cause == null ? "the shared link was closed" : Text.reason(innermost(cause));
    synchronized (this) {
      failure = reason;
    }
    idleTimer.cancel();
    transport.close();
    streams.values().forEach(stream -> stream.fail(reason));
  }

  /** Returns the root cause, since each layer below has prefixed its own name to the message. */
  private static Throwable innermost(Throwable failure) {
    return failure.getCause() instanceof IOException cause ? innermost(cause) : failure;
  }
}
