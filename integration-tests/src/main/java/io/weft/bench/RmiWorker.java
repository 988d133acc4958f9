package io.weft.bench;

import io.weft.Node;
import io.weft.Weft;
import io.weft.sockets.GridNames;
import io.weft.sockets.WeftRmi;
import java.io.IOException;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.rmi.NotBoundException;
import java.rmi.Remote;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import java.rmi.server.RMIClientSocketFactory;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;
import java.util.ArrayList;
import java.util.List;

/** One end of RMI calls, over {@code shm} and over the JDK's sockets. */
final class RmiWorker {
  /** What is called. */
  public interface Echo extends Remote {
    long echo(long value) throws IOException;

    /** Pins the thread that serves the caller's connection. */
    void pin() throws IOException;
  }

  private record Server(int core) implements Echo {
    @Override
    public long echo(long value) {
      return value;
    }

    @Override
    public void pin() throws IOException {
      CpuInfo.pinThread(core);
    }
  }

  private record Loopback()
      implements RMIClientSocketFactory, RMIServerSocketFactory, Serializable {
    @Override
    public Socket createSocket(String host, int port) throws IOException {
      return new Socket(InetAddress.getLoopbackAddress(), port);
    }

    @Override
    public ServerSocket createServerSocket(int port) throws IOException {
      return new ServerSocket(port, 0, InetAddress.getLoopbackAddress());
    }
  }

  /** Keeps what is exported from being collected. */
  private static final List<Remote> EXPORTED = new ArrayList<>();

  private RmiWorker() {}

  /** Takes the core, whether to be quick, and the peer or {@link Worker#SERVE}. */
  public static void main(String[] args) throws IOException, NotBoundException {
    int core = Integer.parseInt(args[0]);
    Node node = Weft.builder().assembly("shm").join();
    WeftRmi.install(node);
    if (args[2].equals(Worker.SERVE)) {
      Registry registry = LocateRegistry.createRegistry(Registry.REGISTRY_PORT);
      Echo shm = new Server(core);
      Echo tcp = new Server(core);
      EXPORTED.addAll(List.of(registry, shm, tcp));
      registry.rebind("shm", UnicastRemoteObject.exportObject(shm, 0));
      registry.rebind(
          "tcp", UnicastRemoteObject.exportObject(tcp, 0, new Loopback(), new Loopback()));
      System.out.println(GridNames.host(node));
      return;
    }
    Registry registry = LocateRegistry.getRegistry(args[2]);
    Echo shm = (Echo) registry.lookup("shm");
    Echo tcp = (Echo) registry.lookup("tcp");
    shm.pin();
    tcp.pin();
    CpuInfo.pinThread(core);
    SocketRows.compare(Boolean.parseBoolean(args[1]), () -> shm.echo(1), () -> tcp.echo(1));
    node.close();
  }
}
