package io.weft;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.BooleanSupplier;

/**
 * What {@code weft run} needs of a node to treat a program's TCP ports as services. A <i>direct</i>
 * connection is a plain TCP connection between two programs, which the nodes admit and do not
 * carry.
 *
 * <p>Each {@link Connection} given to these methods must be one of this node's. It is safe for many
 * threads.
 */
public interface ProgramPorts {
  /**
   * Listens on the service that has a port's number as its name.
   *
   * @param listening is asked for each connect, and must not block. While it returns false, peers
   *     find no such service.
   */
  Listener listen(int port, Access access, BooleanSupplier listening) throws IOException;

  /** Returns the {@linkplain ConnectOptions#withSourcePort source port} of a connection. */
  OptionalInt sourcePort(Connection connection);

  /**
   * Returns whether a connection that ended early lost its path or its peer, as opposed to being
   * closed or aborted at either end.
   */
  boolean pathFailed(Connection ended);

  /** Returns the addresses of the interfaces that this node may use. */
  List<InetAddress> addresses() throws IOException;

  /** Returns whether a node is in this network namespace. It opens a control channel if needed. */
  boolean sharesHost(String node) throws IOException;

  /**
   * Returns whether an address that a connection's peer has offered is on a link of this host, and
   * the rules let this node dial it with no encryption.
   */
  boolean isNeighbour(Connection peer, InetAddress address) throws IOException;

  /** Returns whether this node's rules allow a direct connection with that peer, to that port. */
  boolean mayConnectDirectly(Connection peer, int port);

  /** Writes an outgoing direct connection to the audit log. */
  void recordDirect(Connection peer, int port);

  /**
   * Checks an incoming direct connection as one to the port's service would be checked, and writes
   * it to the audit log if it is admitted. A refusal is not logged.
   */
  boolean admitDirect(Connection peer, int port);
}
