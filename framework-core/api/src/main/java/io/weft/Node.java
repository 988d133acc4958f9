package io.weft;

import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** A process's membership of a grid. It is safe for many threads. */
public interface Node extends Closeable {
  /** The service on which every node echoes what it reads, for {@code weft ping}. */
  String PING_SERVICE = "weft.ping";

  /** Returns this node's {@code NAME.SITE}. */
  String name();

  /**
   * Returns the owner of this node's ticket: the name from {@code weft invite --owner}, or else the
   * ID of the issued ticket. Under a site's PKI it is the certificate's subject.
   */
  String owner();

  /**
   * Returns this node's address among the {@link VirtualAddresses}, which no other node has. It
   * changes only if another node was given it while the two were cut off from each other.
   */
  Inet4Address virtualAddress();

  /**
   * Starts to accept connections from the peers that {@link Access#DEFAULT} admits.
   *
   * @param service a name or number: 1 to 128 characters, none of them a control character
   * @throws IllegalArgumentException if the name is malformed or starts with {@code weft.}
   * @throws java.net.BindException if this node already listens on it
   */
  default Listener listen(String service) throws IOException {
    if (service.regionMatches(true, 0, "weft.", 0, 5)) {
      throw new IllegalArgumentException(
          "the names of services that start with \"weft.\" are reserved: choose another");
    }
    return listen(service, Access.DEFAULT);
  }

  /**
   * Starts to accept connections from the peers that {@code access} admits. Weft's own commands
   * offer their reserved services through this method.
   */
  Listener listen(String service, Access access) throws IOException;

  /**
   * Connects by the first assembly that the rules offer and that works.
   *
   * @param node {@code NAME.SITE}, {@code NAME.SITE.weft}, or {@code NAME} in this node's site
   * @throws ConnectFailedException with the reason, and each assembly that was tried
   * @throws IllegalArgumentException if a name is malformed
   */
  default Connection connect(String node, String service) throws IOException {
    return connect(node, service, ConnectOptions.DEFAULTS);
  }

  /** Connects as {@link #connect(String, String)} does, with options for this connection. */
  Connection connect(String node, String service, ConnectOptions options) throws IOException;

  /** Connects in the background. Cancelling the future gives up the attempt. */
  default CompletableFuture<Connection> connectAsync(String node, String service) {
    return connectAsync(node, service, ConnectOptions.DEFAULTS);
  }

  /** Connects in the background, with options for this connection. */
  CompletableFuture<Connection> connectAsync(String node, String service, ConnectOptions options);

  /**
   * Connects without blocking, so that the first bytes need not wait for the peer's answer. That is
   * possible while the shared link of an earlier connection to that service, with such options, is
   * open. Otherwise this returns nothing, and the caller uses {@link #connect}.
   */
  Optional<EarlyConnection> connectEarly(String node, String service, ConnectOptions options);

  /**
   * Tries every assembly that the rules offer for a service, and reports on each. The service sees
   * no connection. It takes up to 5 seconds if a candidate gets no answer.
   *
   * @throws ConnectFailedException if the node or the service is absent or refuses, or if there is
   *     no path for a control channel
   */
  Explanation explain(String node, String service) throws IOException;

  /** Asks the rendezvous for the nodes that are registered, this one included, sorted by name. */
  List<Member> nodes() throws IOException;

  /**
   * Asks the rendezvous for one of the {@link #nodes}, in one round trip.
   *
   * @param node as for {@link #connect(String, String)}
   * @throws IllegalArgumentException if the name is malformed
   */
  Optional<Member> member(String node) throws IOException;

  /**
   * Does the same by {@linkplain NodeName#hostLabel host label}. Any text may be given.
   *
   * @throws AmbiguousLabelException if several registered nodes have that label
   */
  Optional<Member> memberByHostLabel(String label) throws IOException;

  /** Does the same by {@linkplain #virtualAddress virtual address}. Any address may be given. */
  Optional<Member> memberByAddress(InetAddress address) throws IOException;

  /**
   * Starts to watch the nodes that join and leave.
   *
   * @throws IOException if the rendezvous is away
   */
  MemberWatcher watchMembers() throws IOException;

  /**
   * Asks a node for the services that this one may use there, and returns them sorted. Weft's
   * diagnostic services, such as {@link #PING_SERVICE}, are left out.
   *
   * @throws ConnectFailedException if the node is absent or refuses, or if there is no path for a
   *     control channel
   */
  List<String> services(String node) throws IOException;

  /**
   * Asks all other nodes at once, which opens a control channel to each.
   *
   * @param timeout how long to wait for all their answers
   */
  ServiceListing services(Duration timeout) throws IOException;

  /** Returns the state of the connection to the rendezvous. */
  RendezvousStatus rendezvous();

  /**
   * Gives {@code observer} the {@link #rendezvous} status now, and after each change until the
   * result is closed. It must not block, since it runs on the thread that serves that connection.
   */
  Closeable onRendezvousChange(Consumer<RendezvousStatus> observer);

  /**
   * Tries to reach the rendezvous at once, even by a login that was refused before. The future has
   * the status after that attempt. A node that is connected checks that its server answers, and
   * lets its next connection to a peer repeat a refused login.
   */
  CompletableFuture<RendezvousStatus> reconnect();

  /** Returns the control channels and open connections of this node, sorted by peer. */
  List<PeerPath> paths();

  /** Returns the ID of the ticket in use, which changes when its file is renewed. */
  String ticketId();

  /**
   * Reads the site file and the policies now, as the node does by itself every 2 seconds.
   *
   * @return false if their {@code <settings>} or {@code <bootstrap>} have changed since the node
   *     joined. Those apply only after a restart.
   * @throws ConfigException if one is invalid. The node keeps the rules that it had from that file.
   */
  boolean reloadSiteFiles() throws ConfigException;

  /** Returns the operations with which {@code weft run} serves a program's TCP ports. */
  ProgramPorts ports();

  /**
   * Adds the caller's own check to each edit of the site file that is otherwise valid, in place of
   * an earlier one. It gets the file's bytes, on any thread. If it returns an error the node keeps
   * its rules, and otherwise it takes the new ones.
   */
  void checkSiteFileEdits(Function<byte[], Optional<String>> check);

  /** Returns a new poller, with which one thread serves many connections. */
  <T> Poller<T> newPoller() throws IOException;

  /** Has {@code action} run at the end of {@link #close}, or now if the node is closed. */
  void onClose(Runnable action);

  /**
   * Leaves the grid and closes every listener and connection. It waits until the peers have
   * acknowledged what was written, for as long as they make progress.
   *
   * @throws IOException naming the peer, the service and the cause, if written bytes were not
   *     {@linkplain Connection#delivered delivered}. That includes connections that were closed
   *     earlier, unless they were aborted, a write, flush or shutdown on them threw, or {@code
   *     delivered} was called. The node is closed all the same.
   */
  @Override
  void close() throws IOException;
}
