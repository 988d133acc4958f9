package io.weft.spi;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;

/**
 * The context in which a component opens one layer of one connection: its attributes, messages to
 * the peer's layer, and the layers below. It is thread-safe, and stays valid until the layer's link
 * is closed, also across a reconnection of the control channel.
 */
public interface Setup {
  /** The largest message that {@link #send} takes. */
  int MAX_MESSAGE_BYTES = 16 * 1024;

  /** Work that goes on while the application makes no call. */
  @FunctionalInterface
  interface Task {
    /** Runs until done or interrupted. */
    void run() throws IOException, InterruptedException;
  }

  /** Returns whether this end asked for the connection, whichever end dials. */
  boolean initiator();

  /** Returns whether the link is for a control channel, which carries little. */
  boolean control();

  /**
   * Returns whether {@link #send} uses the layer's own {@link Multiplexer}, so that its message
   * arrives before the new stream's first bytes. Both ends get the same answer.
   */
  default boolean inBand() {
    return false;
  }

  /** Returns the attributes that the assembly gives this layer. Both ends see the same. */
  Values attributes();

  /** Returns this node. */
  Host host();

  /** Returns the other node. */
  Peer peer();

  /**
   * Sends a message to the same layer, lane and attempt at the other end, without waiting for it to
   * arrive. The initiator's first message costs no round trip: it travels with the proposal, or
   * right behind it.
   *
   * <p>Once the connection is open, the control channel may break under it. The next call then
   * waits for a new one, and messages that were on their way are lost, so try again with a new
   * attempt.
   */
  void send(byte[] message) throws IOException;

  /** Waits for the other end's next message. */
  byte[] receive(Deadline deadline) throws IOException;

  /** Sends a message and waits for the other end's. */
  default byte[] exchange(byte[] mine, Deadline deadline) throws IOException {
    send(mine);
    return receive(deadline);
  }

  /**
   * Returns 32 bytes that only the two ends know, and that differ for each label, layer, lane,
   * attempt and connection. A driver passes them over its path to prove who is there.
   */
  byte[] secret(String label);

  /** Returns a TLS 1.3 engine that shows this node's credential and accepts only the peer's. */
  SSLEngine newTlsEngine();

  /** Opens the rest of the stack, for a layer that needs it once. */
  default Link below(Deadline deadline) throws IOException {
    return below(0, 0, deadline);
  }

  /**
   * Opens the rest of the stack once more. The other end must make the call with the same numbers,
   * and each pair of numbers serves once. The link is closed with this layer, if not before.
   *
   * @param lane tells apart links that are open side by side
   * @param attempt tells apart links that replace each other
   */
  Link below(int lane, int attempt, Deadline deadline) throws IOException;

  /**
   * Starts the search for links, in place of {@link #below}, for a layer that {@linkplain
   * Trait#MOVES moves}. Its {@code open} need not wait for the first: the connect does.
   *
   * @param timeout how long the layer waits for a link. A peer that seems to have died gets a
   *     fraction of that to reappear.
   */
  Paths paths(Duration timeout) throws IOException;

  /**
   * Shares the rest of the stack with the other connections that this initiator opens to this
   * acceptor by the same rules, in place of {@link #below}. The stack is opened for the first, and
   * fails some time after the last has been closed.
   *
   * @param maker takes over the link, once at each end. It must not block.
   * @return what {@code maker} returned, now or for an earlier connection
   */
  <T> T shareBelow(Class<T> type, Function<Link, T> maker, Deadline deadline) throws IOException;

  /** Has a resource closed when this layer fails to open, is closed or is unloaded. */
  <T extends Closeable> T own(T resource);

  /** Runs a task on a virtual thread, which is interrupted when this layer is closed. */
  void run(String name, Task task);
}
