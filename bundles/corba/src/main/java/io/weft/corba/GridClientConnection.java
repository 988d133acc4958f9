package io.weft.corba;

import io.weft.sockets.WeftSocket;
import io.weft.sockets.WeftSocketFactory;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import org.jacorb.config.Configuration;
import org.jacorb.config.ConfigurationException;
import org.jacorb.orb.iiop.ClientIIOPConnection;
import org.omg.CORBA.NO_PERMISSION;
import org.omg.CORBA.SystemException;
import org.omg.CORBA.TIMEOUT;
import org.omg.CORBA.TRANSIENT;
import org.omg.ETF.Profile;

/** The caller's end of a connection: on the grid for a {@link GridProfile}, else JacORB's own. */
final class GridClientConnection extends ClientIIOPConnection {
  private final WeftSocketFactory sockets = new WeftSocketFactory().withCallbacks();
  private int idleMillis;

  @Override
  public void configure(Configuration config) throws ConfigurationException {
    super.configure(config);
    logger = config.getLogger(GridTransport.LOGGER);
    idleMillis = config.getAttributeAsInteger("jacorb.connection.client.idle_timeout", 0);
  }

  @Override
  public synchronized void connect(Profile target, long timeoutMillis) {
    if (!(target instanceof GridProfile onGrid)) {
      super.connect(target, timeoutMillis);
    } else if (!connected) {
      profile = onGrid;
      checkSSL();
      if (use_ssl) {
        throw new NO_PERMISSION(onGrid + " needs SSLIOP, which does not run on the grid");
      }
      connectToAny(onGrid.gridAddresses(), Math.clamp(timeoutMillis, 0, Integer.MAX_VALUE));
    }
  }

  private void connectToAny(List<UnresolvedAddress> addresses, int timeoutMillis) {
    List<String> reasons = new ArrayList<>();
    IOException last = null;
    for (UnresolvedAddress address : addresses) {
      try {
        open(address, timeoutMillis);
        return;
      } catch (IOException e) {
        silentClose(socket);
        reasons.add("cannot connect to " + address + ": " + e.getMessage());
        last = e;
      }
    }
    String message = String.join("; ", reasons);
    SystemException failure =
        last instanceof SocketTimeoutException ? new TIMEOUT(message) : new TRANSIENT(message);
    failure.initCause(last);
    throw failure;
  }

  private void open(UnresolvedAddress address, int timeoutMillis) throws IOException {
    WeftSocket opened = (WeftSocket) sockets.createSocket();
    socket = opened;
    opened.connect(
        InetSocketAddress.createUnresolved(address.gridName(), address.getPort()), timeoutMillis);
    opened.setSoTimeout(idleMillis);
    in_stream = opened.getInputStream();
    out_stream = new BufferedOutputStream(opened.getOutputStream());
    connection_info = address.toString();
    connected = true;
    logger.info("Connected to {} over {}", address, opened.connection().orElseThrow().assembly());
  }

  @Override
  public synchronized void close() {
    // JacORB would first half-close, which waits for a blocked write and fails after a break.
    if (socket instanceof WeftSocket) {
      silentClose(socket);
    }
    super.close();
  }
}
