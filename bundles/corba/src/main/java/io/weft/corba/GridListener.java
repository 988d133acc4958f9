package io.weft.corba;

import io.weft.internal.lifecycle.Resources;
import io.weft.sockets.WeftServerSocketFactory;
import io.weft.sockets.WeftSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.jacorb.config.Configuration;
import org.jacorb.config.ConfigurationException;
import org.jacorb.orb.etf.ListenerBase;
import org.jacorb.orb.iiop.IIOPAddress;
import org.jacorb.orb.iiop.IIOPListener;
import org.omg.CORBA.SystemException;

/**
 * Accepts an ORB's connections on the service whose number is the ORB's port. It opens no TCP port,
 * unless the ORB is bound to loopback: then it is JacORB's own listener, off the grid.
 */
final class GridListener extends IIOPListener {
  private static final String SSL = "jacorb.security.support_ssl";

  @Override
  public void configure(Configuration config) throws ConfigurationException {
    IIOPAddress address = (IIOPAddress) listenEndpoint.getAddress();
    if (isLoopback(address)) {
      super.configure(config);
      return;
    }
    configuration = config;
    orb = config.getORB();
    logger = config.getLogger(GridTransport.LOGGER);
    if (config.getAttributeAsBoolean(SSL, false)) {
      throw new ConfigurationException(
          "SSLIOP does not run on the grid, which authenticates its nodes itself: turn off " + SSL);
    }
    int idleMillis = config.getAttributeAsInteger("jacorb.connection.server.timeout", 0);
    ServerSocket server;
    try {
      server = new WeftServerSocketFactory().withCallbacks().createServerSocket(address.getPort());
    } catch (IOException e) {
      throw new ConfigurationException("cannot serve on the grid: " + e.getMessage(), e);
    }
    profile = GridProfile.of(server.getInetAddress(), server.getLocalPort(), config);
    acceptor = new GridAcceptor(server, idleMillis);
  }

  /** Refuses any other particular address, since the grid is wider and plain TCP has no tickets. */
  private static boolean isLoopback(IIOPAddress address) throws ConfigurationException {
    InetAddress host = address.getConfiguredHost();
    if (host == null || host.isAnyLocalAddress()) {
      return false;
    }
    if (!host.isLoopbackAddress()) {
      throw new ConfigurationException(
          "cannot serve on the grid at %s alone: leave the host out of OAIAddr, OAAddress and"
                  .formatted(host.getHostAddress())
              + " -ORBListenEndpoints, or give 127.0.0.1 to stay off the grid");
    }
    return true;
  }

  private final class GridAcceptor extends ListenerBase.Acceptor {
    private final ServerSocket server;
    private final int idleMillis;

    GridAcceptor(ServerSocket server, int idleMillis) {
      this.server = server;
      this.idleMillis = idleMillis;
      setName("weft-corba-accept");
      setDaemon(true);
    }

    @Override
    protected void init() {}

    @Override
    public void run() {
      try {
        while (true) {
          admit((WeftSocket) server.accept());
        }
      } catch (IOException e) {
        if (!server.isClosed()) {
          logger.warn("{} accepts no more connections: {}", profile, e.getMessage());
        }
      }
    }

    private void admit(WeftSocket socket) throws IOException {
      try {
        socket.setSoTimeout(idleMillis);
        GridServerConnection connection = new GridServerConnection(socket);
        connection.configure(configuration);
        deliverConnection(connection);
      } catch (IOException | ConfigurationException | SystemException e) {
        socket.close();
        logger.warn("{} refused a connection: {}", profile, e.getMessage());
      }
    }

    @Override
    public void terminate() {
      Resources.closeQuietly(server);
    }
  }
}
