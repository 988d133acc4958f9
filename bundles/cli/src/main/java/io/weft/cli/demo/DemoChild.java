package io.weft.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.cli.jvm.JavaCommandLine;
import io.weft.cli.measure.PerfClient;
import io.weft.cli.measure.PerfServer;
import io.weft.cli.shell.ConsoleLog;
import io.weft.cli.shell.Terminal;
import io.weft.cli.transfer.FileReceiver;
import io.weft.cli.transfer.TransferListener;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.lab.LabProcess;
import io.weft.rendezvous.Rendezvous;
import io.weft.trust.Ticket;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;

/**
 * The main class of a rendezvous or node that {@code weft demo} starts. It reads a ticket from
 * standard input, and prints a line when it is ready. If its input ends, the parent was killed, so
 * the child deletes the temporary folder.
 */
final class DemoChild {
  static final String INBOX = "inbox";
  static final String ROUTED_MESSAGES = "routed";
  static final String RELAYED_BYTES = "relayed";

  /** The rendezvous's port in the lab, where it listens on every interface. */
  static final int LAB_PORT = 7400;

  /** The service on which bob greets a caller by name. A program dials it as a port. */
  static final String GREETING_PORT = "7000";

  private static final Log LOG = Log.named("io.weft.cli");
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  private DemoChild() {}

  /** Returns the command of a child that keeps its files in that folder. */
  static ProcessBuilder command(String role, Path folder, boolean inLab) {
    return java(
        folder, DemoChild.class.getName(), role, folder.toString(), Boolean.toString(inLab));
  }

  /** Returns the command of a JVM that ignores the user's settings. */
  static ProcessBuilder java(Path folder, String... mainClassAndArguments) {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xlog:disable",
            "-XX:-UsePerfData",
            "-XX:+UseSerialGC",
            "-Xmx128m",
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Djava.io.tmpdir=" + folder,
            "-cp",
            System.getProperty("java.class.path"));
    builder.command().addAll(List.of(mainClassAndArguments));
    builder.command().addAll(1, JavaCommandLine.hostFlags());
    builder.environment().keySet().removeIf(name -> name.matches("WEFT_.*|.*JAVA.*_OPTIONS"));
    builder.environment().put("WEFT_SITE_FILE", NodeConfig.NO_SITE_FILE);
    builder.environment().put("no_proxy", "*");
    return builder;
  }

  static LabProcess start(String role, ProcessBuilder command) throws IOException {
    return new LabProcess("the demo's process \"" + role + "\"", command);
  }

  /** Takes the arguments of {@link #command}. */
  public static void main(String[] args) {
    // The parent process sees each failure too, and reports it.
    ConsoleLog.silence();
    Path folder = Path.of(args[1]);
    boolean inLab = Boolean.parseBoolean(args[2]);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try {
      String ticket = input.readLine();
      if (ticket != null && args[0].equals("rendezvous")) {
        rendezvous(ticket, inLab, input);
      } else if (ticket != null) {
        try (Node node = join(args[0], ticket, folder, inLab)) {
          if (args[0].equals("alice")) {
            SitesDemoClient.run(node, input);
          } else {
            bob(node, folder, input);
          }
        }
      }
    } catch (IOException | IllegalStateException e) {
      Terminal.error(args[0] + ": " + Terminal.explain(e));
    }
    DemoProcesses.delete(folder.toFile());
    System.exit(1);
  }

  /** Joins on one interface, whatever the user's variables and plug-ins are. */
  static Node join(String name, String ticket, Path folder, boolean inLab) throws IOException {
    NetworkInterface loopback = NetworkInterface.getByInetAddress(LOOPBACK);
    if (loopback == null) {
      throw new IOException("no interface has the address 127.0.0.1: bring loopback up");
    }
    return new NodeBuilder(Map.of(NodeConfig.PLAIN_ON_HOST, "on"))
        .ticket(ticket)
        .name(name)
        .interfaces(inLab ? "eth0" : loopback.getName())
        .plugins(folder.resolve("plugins"))
        .join();
  }

  private static void rendezvous(String ticket, boolean inLab, BufferedReader input)
      throws IOException {
    InetSocketAddress address =
        inLab ? new InetSocketAddress(LAB_PORT) : new InetSocketAddress(LOOPBACK, 0);
    try (Rendezvous server = Rendezvous.start(Ticket.load(ticket), address)) {
      System.out.println(Text.hostPort(server.address()));
      for (String question; (question = input.readLine()) != null; ) {
        Rendezvous.Counters counters = server.counters();
        System.out.println(
            question.equals(RELAYED_BYTES) ? counters.relayedBytes() : counters.routedMessages());
      }
    }
  }

  private static void bob(Node node, Path folder, BufferedReader input) throws IOException {
    Listener perf = node.listen(PerfClient.SERVICE, Access.DEFAULT);
    Listener files = node.listen(FileReceiver.SERVICE);
    FileReceiver receiver = new FileReceiver(Files.createDirectory(folder.resolve(INBOX)), true);
    // Each ends with an exception when the node closes, which the task discards.
    Threads.startDaemon(
        "weft-demo-perf",
        new FutureTask<>(
            () -> {
              new PerfServer().serve(perf);
              return null;
            }));
    Threads.startDaemon("weft-demo-receive", new FutureTask<>(() -> receive(files, receiver)));
    Listener greetings = node.listen(GREETING_PORT);
    Threads.startDaemon("weft-demo-greet", new FutureTask<>(() -> greet(greetings)));
    System.out.println(node.name());
    input.transferTo(Writer.nullWriter());
  }

  private static Void greet(Listener listener) throws IOException {
    while (true) {
      try (Connection connection = listener.accept()) {
        connection.write(UTF_8.encode("hello " + connection.peer() + "\n"));
      }
    }
  }

  private static Void receive(Listener listener, FileReceiver receiver) throws IOException {
    while (true) {
      Connection connection = listener.accept();
      try (connection) {
        receiver.receive(connection, TransferListener.NONE);
      } catch (IOException e) {
        LOG.debug("a transfer failed", e);
      }
    }
  }
}
