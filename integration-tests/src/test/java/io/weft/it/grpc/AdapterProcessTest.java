package io.weft.it.grpc;

import static io.weft.it.grpc.Methods.bytes;
import static io.weft.it.grpc.Methods.text;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.grpc.WeftGrpc;
import io.weft.it.WeftProcess;
import java.io.IOException;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The adapters in a process of their own, up to its exit. */
class AdapterProcessTest extends OnTwoNodes {
  /** RMI's greeting, and a GIOP 1.0 LocateRequest for the empty key. */
  private static final String JRMP = "JRMI\0\2K";

  private static final String GIOP = "GIOP\1\0\0\3" + "\0\0\0\10" + "\0\0\0\1" + "\0\0\0\0";

  @BeforeAll
  static void joinGrid() throws IOException {
    join(UnaryOperator.identity());
  }

  @Test
  void allShareOneNodeAndAHookShutsGrpcDownGracefully() throws Exception {
    try (WeftProcess process =
        WeftProcess.start(
            Map.of("WEFT_TICKET", grid.ticket(Grid.SITE), "WEFT_NAME", "all"),
            "java",
            "--rmi",
            "--corba",
            "-XX:TieredStopAtLevel=1",
            "-DOAPort=2809",
            AllAdapters.class.getName())) {
      process.awaitOut("serving");
      assertAnswers("1099", JRMP, "N");
      assertAnswers("2809", GIOP, "GIOP");
      assertAnswers("4000", "echo", "echo");
      assertAHookCanCallTheRegistry();
      ManagedChannel channel = open(WeftGrpc.channel(clientNode, "weft:///all/calls"));
      assertEquals("client.local shm", who(channel));

      var chat = new OpenCall(channel, Methods.CHAT);
      chat.call.sendMessage(bytes("early"));
      assertEquals("early", text(chat.next()));
      process.signal("TERM");
      awaitGoAway(channel);
      assertEquals("late", text(chat.sendAll(bytes("late")).next()));
      chat.assertEnds(Status.Code.OK);
      process.assertExit(128 + 15);
    }
  }

  @Test
  void theNodeOutlivesTheProgramsHooks() throws Exception {
    ProcessBuilder builder =
        WeftProcess.java(Map.of("WEFT_TICKET", grid.ticket(Grid.SITE)), OwnHook.class.getName());
    try (Listener listener = serverNode.listen("4000");
        WeftProcess process = new WeftProcess(builder);
        Connection caller = listener.accept()) {
      caller.outputStream().write(bytes("goodbye"));
      caller.shutdownOutput();
      assertEquals("goodbye", text(caller.inputStream().readAllBytes()));
      assertEquals("", process.assertExit(0).err());
    }
  }

  private static void assertAHookCanCallTheRegistry() throws Exception {
    Map<String, String> ticket = Map.of("WEFT_TICKET", grid.ticket(Grid.SITE));
    WeftProcess caller = WeftProcess.run(0, ticket, "java", "--rmi", RmiCallInHook.class.getName());
    assertEquals("bound: []\n", caller.out(), caller::toString);
  }

  private static void assertAnswers(String service, String request, String start)
      throws IOException {
    try (Connection connection = clientNode.connect("all", service)) {
      connection.outputStream().write(bytes(request));
      assertEquals(start, text(connection.inputStream().readNBytes(start.length())));
    }
  }
}
