package io.weft.corba;

import io.weft.sockets.WeftServerSocketFactory;
import io.weft.sockets.WeftSocket;
import java.io.IOException;
import java.net.ServerSocket;
import org.jacorb.config.Configuration;
import org.jacorb.config.ConfigurationException;
import org.jacorb.orb.etf.ListenerBase;
import org.jacorb.orb.iiop.IIOPAddress;
import org.omg.CORBA.SystemException;

/** Takes an ORB's callers, on the service whose number is the ORB's port. It opens no TCP port. */
final class GridListener extends ListenerBase {
  private static final String SSL = "jacorb.security.support_ssl";

  @Override
  public void configure(Configuration config) throws ConfigurationException {
    super.configure(config);
    logger = config.getLogger(GridTransport.LOGGER);
    if (config.getAttributeAsBoolean(SSL, false)) {
      throw new ConfigurationException(
          "SSLIOP does not run on the grid, which authenticates its nodes itself: turn off " + SSL);
    }
    int idleMillis = config.getAttributeAsInteger("jacorb.connection.server.timeout", 0);
    int port = ((IIOPAddress) listenEndpoint.getAddress()).getPort();
    ServerSocket server;
    try {
      server = new WeftServerSocketFactory().createServerSocket(port);
    } catch (IOException e) {
      throw new ConfigurationException("cannot serve on the grid: " + e.getMessage(), e);
    }
    profile = GridProfile.of(server.getInetAddress(), server.getLocalPort(), config);
    acceptor = new Door(server, idleMillis);
  }

  private final class Door extends Acceptor {
    private final ServerSocket server;
    private final int idleMillis;

    Door(ServerSocket server, int idleMillis) {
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
          logger.warn("{} takes no more callers: {}", profile, e.getMessage());
        }
      }
    }

    private void admit(WeftSocket socket) throws IOException {
      try {
        socket.setSoTimeout(idleMillis);
        Incoming connection = new Incoming(socket);
        connection.configure(configuration);
        deliverConnection(connection);
      } catch (IOException | ConfigurationException | SystemException e) {
        socket.close();
        logger.warn("{} turned a caller away: {}", profile, e.getMessage());
      }
    }

    @Override
    public void terminate() {
      try {
        server.close();
      } catch (IOException e) {
        logger.warn("cannot close {}: {}", profile, e.getMessage());
      }
    }
  }
}
