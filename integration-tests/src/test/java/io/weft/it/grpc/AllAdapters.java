package io.weft.it.grpc;

import io.grpc.Server;
import io.weft.grpc.WeftGrpc;
import io.weft.sockets.WeftServerSocketFactory;
import java.net.ServerSocket;
import java.net.Socket;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import org.omg.CORBA.ORB;

/** Serves through every adapter, and stops its gRPC server from a hook, as most programs do. */
final class AllAdapters {
  private AllAdapters() {}

  public static void main(String[] args) throws Exception {
    Registry registry = LocateRegistry.createRegistry(Registry.REGISTRY_PORT);
    ORB.init(args, null).resolve_initial_references("RootPOA");
    Server server = WeftGrpc.server("calls").addService(new TestService()).build().start();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server)));
    try (ServerSocket door = new WeftServerSocketFactory().createServerSocket(4000)) {
      IO.println("serving " + registry.list().length + " names");
      try (Socket caller = door.accept()) {
        caller.getInputStream().transferTo(caller.getOutputStream());
      }
    }
    server.awaitTermination();
  }

  private static void stop(Server server) {
    try {
      server.shutdown().awaitTermination();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
