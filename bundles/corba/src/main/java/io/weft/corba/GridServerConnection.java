package io.weft.corba;

import io.weft.Connection;
import io.weft.sockets.WeftSocket;
import java.io.BufferedOutputStream;
import java.io.IOException;
import org.jacorb.config.Configuration;
import org.jacorb.config.ConfigurationException;
import org.jacorb.orb.iiop.IIOPConnection;
import org.omg.ETF.Profile;

/** The server's end of a connection on the grid. */
final class GridServerConnection extends IIOPConnection {
  private final Connection connection;

  GridServerConnection(WeftSocket accepted) throws IOException {
    connection = accepted.connection().orElseThrow();
    socket = accepted;
    in_stream = accepted.getInputStream();
    out_stream = new BufferedOutputStream(accepted.getOutputStream());
    connection_info = connection.peer();
    connected = true;
  }

  @Override
  public void configure(Configuration config) throws ConfigurationException {
    super.configure(config);
    logger = config.getLogger(GridTransport.LOGGER);
    profile = GridProfile.of(socket.getInetAddress(), socket.getPort(), config);
    logger.info("Accepted {} over {}", connection.peer(), connection.assembly());
  }

  @Override
  public void connect(Profile target, long timeoutMillis) {
    // JacORB asks for this before it replies on a closed connection. The write then fails.
  }

  @Override
  public synchronized void close() {
    silentClose(socket);
    connected = false;
  }
}
