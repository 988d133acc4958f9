package io.weft.runtime.connection;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.NodeName;
import io.weft.ProgramPorts;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.NetworkInterfaces;
import io.weft.runtime.negotiate.ConnectionAudit;
import io.weft.site.StackRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.BooleanSupplier;

/** Applies a node's access control, policy and audit log to the ports of a program. */
public final class NodePorts implements ProgramPorts {
  /** Registers a service. */
  public interface Listen {
    Listener run(String service, Access access, BooleanSupplier available) throws IOException;
  }

  /** Implements {@link #sharesHost}. */
  public interface HostCheck {
    boolean run(String node) throws IOException;
  }

  private final LocalNode local;
  private final ServiceRegistry services;
  private final ConnectionAudit audit;
  private final Listen listen;
  private final HostCheck hostCheck;

  public NodePorts(
      LocalNode local,
      ServiceRegistry services,
      ConnectionAudit audit,
      Listen listen,
      HostCheck hostCheck) {
    this.local = local;
    this.services = services;
    this.audit = audit;
    this.listen = listen;
    this.hostCheck = hostCheck;
  }

  @Override
  public Listener listen(int port, Access access, BooleanSupplier listening) throws IOException {
    return listen.run(Integer.toString(port), access, listening);
  }

  @Override
  public OptionalInt sourcePort(Connection connection) {
    int port = own(connection).sourcePort;
    return port == 0 ? OptionalInt.empty() : OptionalInt.of(port);
  }

  @Override
  public boolean pathFailed(Connection ended) {
    return own(ended).delivery.pathFailed();
  }

  @Override
  public List<InetAddress> addresses() throws IOException {
    return local.interfaces().addresses();
  }

  @Override
  public boolean sharesHost(String node) throws IOException {
    return hostCheck.run(node);
  }

  @Override
  public boolean isNeighbour(Connection peer, InetAddress address) throws IOException {
    NetworkInterfaces interfaces = local.interfaces();
    return allowsDirect(peer, peer.service())
        && interfaces.isOnLink(address)
        && own(peer).peerLocation.whyNotDial(address, interfaces.isOwn(address)).isEmpty();
  }

  @Override
  public boolean mayConnectDirectly(Connection peer, int port) {
    return allowsDirect(peer, Integer.toString(port));
  }

  /** Bytes that stay on the host need no encryption, and no stack. */
  private boolean allowsDirect(Connection peer, String service) {
    StackRequest request = request(peer, service);
    return local.policy().whyClosed(request).isEmpty()
        && (own(peer).peerLocation.sameNamespace()
            || local.policy().allowsDirect(request, local.onlyAssembly()));
  }

  @Override
  public void recordDirect(Connection peer, int port) {
    record(peer, port, true);
  }

  @Override
  public boolean admitDirect(Connection peer, int port) {
    boolean admitted =
        mayConnectDirectly(peer, port)
            && services.admits(request(peer, Integer.toString(port)), own(peer).peerCredential);
    if (admitted) {
      record(peer, port, false);
    }
    return admitted;
  }

  private void record(Connection peer, int port, boolean outgoing) {
    audit.openedDirectly(
        NodeName.parse(peer.peer()), own(peer).peerCredential, Integer.toString(port), outgoing);
  }

  private static StackRequest request(Connection peer, String service) {
    return new StackRequest(NodeName.parse(peer.peer()), service);
  }

  private static DataConnection own(Connection connection) {
    if (connection instanceof DataConnection data) {
      return data;
    }
    throw new IllegalArgumentException(connection + " was not made by this node");
  }
}
