package io.weft.bench;

import io.weft.Node;
import io.weft.sockets.WeftRmi;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.rmi.Remote;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** RMI, whose address is the serialized stub. */
final class SurveyedRmi implements SurveyedInterface {
  /** What is called. */
  public interface Mirror extends Remote {
    byte[] echo(byte[] message) throws IOException;
  }

  private static final Mirror SERVER = message -> message;

  private final @Nullable RMIServerSocketFactory sockets;

  /** Uses the JDK's sockets if there is no node. */
  SurveyedRmi(@Nullable Node node) throws IOException {
    if (node == null) {
      InetAddress loopback = InetAddress.getLoopbackAddress();
      System.setProperty("java.rmi.server.hostname", loopback.getHostAddress());
      sockets = port -> new ServerSocket(port, 1024, loopback);
    } else {
      WeftRmi.install(node);
      sockets = null;
    }
  }

  @Override
  public String serve() throws IOException {
    var stub = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(stub)) {
      out.writeObject(UnicastRemoteObject.exportObject(SERVER, 0, null, sockets));
    }
    return Base64.getEncoder().encodeToString(stub.toByteArray());
  }

  @Override
  public Caller connect(String address, Load load) throws IOException, ClassNotFoundException {
    var stub = new ByteArrayInputStream(Base64.getDecoder().decode(address));
    try (var in = new ObjectInputStream(stub)) {
      return ((Mirror) in.readObject())::echo;
    }
  }
}
