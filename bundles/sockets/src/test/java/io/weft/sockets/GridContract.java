package io.weft.sockets;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import io.weft.testkit.LeakCheck;
import java.io.IOException;
import java.net.Socket;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;

/** The contract between two nodes. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(LeakCheck.class)
abstract class GridContract extends SocketContract {
  private final String assembly;
  Grid grid;
  Node client;
  Node service;

  GridContract(String assembly) {
    this.assembly = assembly;
  }

  @BeforeAll
  void join() throws IOException {
    grid = Weft.localGrid();
    client = grid.builder("lyon").name("client").assembly(assembly).join();
    service = grid.builder("lyon").name("server").assembly(assembly).join();
  }

  @AfterAll
  void leave() throws IOException {
    client.close();
    service.close();
    grid.close();
  }

  @Override
  SocketFactory clients() {
    return new WeftSocketFactory(client);
  }

  @Override
  ServerSocketFactory servers() {
    return new WeftServerSocketFactory(service);
  }

  @Override
  String host() {
    return "server.lyon.weft";
  }

  @Override
  void checkPath(Socket socket) {
    assertEquals(assembly, ((WeftSocket) socket).connection().orElseThrow().assembly());
  }
}
