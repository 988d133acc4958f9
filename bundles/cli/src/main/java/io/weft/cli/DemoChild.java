package io.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.cli.transfer.Progress;
import io.weft.cli.transfer.Receiver;
import io.weft.rendezvous.Rendezvous;
import io.weft.trust.Ticket;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * The rendezvous or the node bob of {@code weft demo}. It reads a ticket from standard input, and
 * prints a line when it is ready. The end of its input means that the demo was killed, so it cleans
 * up in its place.
 */
final class DemoChild {
  static final String INBOX = "inbox";
  static final String ROUTED_MESSAGES = "routed";
  static final String RELAYED_BYTES = "relayed";

  private static final System.Logger LOG = System.getLogger("io.weft.cli");
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  private DemoChild() {}

  /** Takes the role and the demo's folder. */
  public static void main(String[] args) {
    // What goes wrong here also reaches alice, who reports it once.
    PlainLog.silence();
    Path folder = Path.of(args[1]);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try {
      String ticket = input.readLine();
      if (ticket != null && args[0].equals("rendezvous")) {
        rendezvous(ticket, input);
      } else if (ticket != null) {
        bob(args[0], ticket, folder, input);
      }
    } catch (IOException | IllegalStateException e) {
      Terminal.error(args[0] + ": " + Terminal.explain(e));
    }
    DemoStage.delete(folder.toFile());
    System.exit(Subcommand.FAILED);
  }

  /** Joins on loopback, whatever the user's variables and plug-ins are. */
  static Node join(String name, String ticket, Path folder) throws IOException {
    NetworkInterface loopback = NetworkInterface.getByInetAddress(LOOPBACK);
    if (loopback == null) {
      throw new IOException("no interface has the address 127.0.0.1: bring loopback up");
    }
    return new NodeBuilder(Map.of())
        .ticket(ticket)
        .name(name)
        .interfaces(loopback.getName())
        .plugins(folder.resolve("plugins"))
        .join();
  }

  private static void rendezvous(String ticket, BufferedReader input) throws IOException {
    try (Rendezvous server =
        Rendezvous.start(Ticket.load(ticket), new InetSocketAddress(LOOPBACK, 0))) {
      System.out.println(LOOPBACK.getHostAddress() + ":" + server.address().getPort());
      for (String question; (question = input.readLine()) != null; ) {
        Rendezvous.Counters counters = server.counters();
        System.out.println(
            question.equals(RELAYED_BYTES) ? counters.relayedBytes() : counters.routedMessages());
      }
    }
  }

  private static void bob(String name, String ticket, Path folder, BufferedReader input)
      throws IOException {
    try (Node node = join(name, ticket, folder)) {
      Listener perf = node.listen(Perf.SERVICE);
      Listener files = node.listen(Receiver.SERVICE);
      Receiver receiver = new Receiver(Files.createDirectory(folder.resolve(INBOX)), true);
      inBackground(() -> new PerfServer().serve(perf));
      inBackground(() -> receive(files, receiver));
      System.out.println(node.name());
      input.transferTo(Writer.nullWriter());
    }
  }

  private static void receive(Listener listener, Receiver receiver) throws IOException {
    while (true) {
      Connection connection = listener.accept();
      try (connection) {
        receiver.receive(connection, Progress.NONE);
      } catch (IOException e) {
        LOG.log(Level.DEBUG, "a transfer failed", e);
      }
    }
  }

  private interface Service {
    void run() throws IOException;
  }

  private static void inBackground(Service service) {
    Thread.ofPlatform()
        .daemon()
        .start(
            () -> {
              try {
                service.run();
              } catch (IOException e) {
                LOG.log(Level.DEBUG, "a service has ended", e);
              }
            });
  }
}
