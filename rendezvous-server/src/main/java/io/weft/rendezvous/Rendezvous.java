package io.weft.rendezvous;

import io.weft.ConfigException;
import io.weft.support.Text;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.Closeable;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.util.concurrent.CountDownLatch;

/** A running rendezvous. It keeps nothing on disk, and its threads do not keep a process alive. */
public final class Rendezvous implements Closeable {
  /**
   * What a rendezvous has done since it started.
   *
   * @param nodes the nodes that are registered now
   * @param routedMessages bootstrap messages that were queued for their node
   * @param relayedLinks links whose two ends were joined
   * @param relayedBytes bytes that those carried, in both directions
   * @param refusals clients that were turned away or dropped for a stated reason; junk is not one
   */
  public record Counters(
      int nodes, long routedMessages, long relayedLinks, long relayedBytes, long refusals) {}

  private final Registry registry;
  private final Relay relay;
  private final Reception reception;
  private final Acceptor acceptor;
  private final CountDownLatch closed = new CountDownLatch(1);

  private Rendezvous(Trust trust, InetSocketAddress listen, Limits limits, Log log)
      throws IOException {
    registry = new Registry(limits);
    relay = new Relay(limits);
    Lobby lobby = new Lobby(limits);
    reception = new Reception(trust, lobby, registry, relay, limits, log);
    acceptor = Acceptor.start(listen, lobby, reception::serve);
  }

  /**
   * Starts to listen, and returns. Joins, leaves and refusals are logged at {@code INFO}.
   *
   * @param listen port 0 stands for any free one
   * @throws ConfigException if the ticket is not that of a rendezvous, or not valid now
   */
  public static Rendezvous start(Ticket ticket, InetSocketAddress listen) throws IOException {
    return start(ticket, listen, Limits.DEFAULT);
  }

  /** Starts one as {@link #start(Ticket, InetSocketAddress)} does, with other limits. */
  public static Rendezvous start(Ticket ticket, InetSocketAddress listen, Limits limits)
      throws IOException {
    return start(ticket, listen, limits, new Log(Level.INFO));
  }

  /** Starts one inside an application: as {@link #start} does, but logging at {@code DEBUG}. */
  public static Rendezvous startQuietly(Ticket ticket, InetSocketAddress listen)
      throws IOException {
    return start(ticket, listen, Limits.DEFAULT, new Log(Level.DEBUG));
  }

  static Rendezvous start(Ticket ticket, InetSocketAddress listen, Limits limits, Log log)
      throws IOException {
    ticket.checkUsable(Role.RENDEZVOUS);
    Trust trust = new Trust(ticket);
    try {
      trust.verify(ticket.credential().encoded());
    } catch (CertificateException e) {
      throw new ConfigException("no node would accept this ticket: " + Text.reason(e), e);
    }
    // The first engine reads files of the JDK, which must not happen once descriptors are short.
    trust.engineForClients();
    ticket.expiryWarning().ifPresent(Log::warning);
    return new Rendezvous(trust, listen, limits, log);
  }

  /** Returns where it listens. */
  public InetSocketAddress address() {
    return acceptor.address();
  }

  /** Returns the counters as they are now. */
  public Counters counters() {
    return new Counters(
        registry.size(), registry.routed(), relay.links(), relay.bytes(), reception.refusals());
  }

  /** Waits until {@link #close} has been called and is done. */
  public void awaitClosed() throws InterruptedException {
    closed.await();
  }

  /** Breaks every connection and frees the port, which a new rendezvous can then take at once. */
  @Override
  public void close() {
    acceptor.close();
    closed.countDown();
  }
}
