package io.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cli.jvm.RankCache;
import io.weft.cli.jvm.RankLauncher;
import io.weft.cli.shell.Terminal;
import io.weft.internal.lifecycle.Threads;
import io.weft.mpi.job.JobPart;
import io.weft.mpi.job.RankRange;
import io.weft.spi.Deadline;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The commands whose classes the AOT cache holds, in a {@link TrainingGrid}: {@code TrainingRun
 * FOLDER RANK-COMMAND...}. A command that has a name or a stack of its own joins, and the others
 * use the agent.
 */
final class TrainingRun {
  /** Starts the report of a step that the caches can do without, as where a policy forbids it. */
  static final String FAILURE = "not trained: ";

  private static final int FILE_BYTES = 1 << 20;
  private static final int SMALL_FILES = 20;
  private static final int ECHO_BYTES = 32 << 10;
  private static final int ECHOES = 10;

  private TrainingRun() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Path folder = Path.of(args[0]);
    int status = Main.execute("ping", "target", "--name", "trainee");
    train("status");
    send(Files.createDirectory(folder.resolve("outbox")));
    forward(folder.resolve("socket"));
    // The launcher's own work, and then that with ranks that join.
    System.setProperty(RankCache.PROPERTY, folder.resolve("none").toString());
    train("mpirun", "-n", "1", "-version");
    runJob(List.of(args).subList(1, args.length));
    // Last, since these close the standard streams, and take over the signals and the children.
    System.setOut(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
    train("connect", "target:weft.ping");
    train("exec", "-n", "target", "true");
    train("run", "--", "true");
    System.exit(status);
  }

  private static void train(String... command) {
    if (Main.execute(command) != Subcommand.DONE) {
      Terminal.error(FAILURE + command[0]);
    }
  }

  private static void send(Path files) throws IOException {
    Files.write(files.resolve("large"), new byte[FILE_BYTES]);
    Path nested = Files.createDirectory(files.resolve("small"));
    for (int i = 0; i < SMALL_FILES; i++) {
      Files.write(nested.resolve(Integer.toString(i)), new byte[i]);
    }
    train("send", "--assembly", "resume/parallel/tls/tcp", files.toString(), "target");
  }

  /** The command goes on until the process ends. */
  private static void forward(Path socket) throws InterruptedIOException {
    Threads.startDaemon(
        "weft-training",
        () ->
            train(
                "forward",
                "--assembly",
                "mux/resume/tls/tcp",
                "unix:" + socket,
                "target:weft.ping"));
    for (Deadline end = Deadline.after(Duration.ofSeconds(10));
        !Files.exists(socket) && !end.expired(); ) {
      Threads.sleep(Duration.ofMillis(10));
    }
    try (SocketChannel client = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      ByteBuffer bytes = ByteBuffer.allocate(ECHO_BYTES);
      for (int i = 0; i < ECHOES; i++) {
        client.write(bytes.clear());
        for (bytes.clear(); bytes.hasRemaining(); ) {
          if (client.read(bytes) < 0) {
            throw new EOFException("the echo ended");
          }
        }
      }
    } catch (IOException e) {
      Terminal.error(FAILURE + "forward: " + Terminal.explain(e));
    }
  }

  /** Runs two ranks with no ticket, and so in a grid of this process. */
  private static void runJob(List<String> command) throws InterruptedException {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.remove("WEFT_TICKET");
    RankRange ranks = new RankRange("training", 2, 0, 2);
    try (JobPart part = JobPart.open(ranks, variables)) {
      new RankLauncher(part, ranks, command)
          .run()
          .ifPresent(_ -> Terminal.error(FAILURE + "ranks"));
    } catch (IOException e) {
      Terminal.error(FAILURE + "ranks: " + Terminal.explain(e));
    }
  }
}
