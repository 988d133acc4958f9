package io.weft.cli.agent;

import static io.weft.cli.agent.AgentProtocol.DONE;
import static io.weft.cli.agent.AgentProtocol.DOWN;
import static io.weft.cli.agent.AgentProtocol.FLAG;
import static io.weft.cli.agent.AgentProtocol.LOGIN_NEEDED;
import static io.weft.cli.agent.AgentProtocol.MAX_TEXT_CHARS;
import static io.weft.cli.agent.AgentProtocol.OUTPUT;
import static io.weft.cli.agent.AgentProtocol.RETRY;
import static io.weft.cli.agent.AgentProtocol.STATUS;
import static io.weft.cli.agent.AgentProtocol.TEXT;

import io.weft.NodeConfig;
import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes an {@link Agent} the one of {@code weft up}: it holds the folder that only one may have,
 * restores what a cleaner of temporary files deletes, and answers {@link AgentControl}.
 */
public final class BackgroundAgent implements Closeable {
  private static final Log LOG = Log.named("io.weft.cli");
  private static final Duration CLAIM_POLL = Duration.ofMillis(50);
  private static final Duration NOTICE_DELAY = Duration.ofSeconds(3);

  /** Another agent may be at an SSH prompt, or waiting for delivery before it stops. */
  private static final Duration CLAIM_TIMEOUT = Duration.ofMinutes(3);

  private static final Duration RETRY_TIMEOUT = Duration.ofMinutes(1);
  private static final Duration TICK = Duration.ofSeconds(2);
  private static final int TICKS_PER_TOUCH = 1800;

  /**
   * What {@code weft up} has given the agent.
   *
   * @param options those that no variable of {@link AgentSettings} covers, as the user wrote them
   * @param services applies edits of the site file, and returns the problems that remain
   * @param log says where messages go
   */
  public record Setup(List<String> options, Supplier<List<String>> services, String log) {}

  private final NodeConfig config;
  private final Instant started = Instant.now();
  private final Closeable exitTask = ExitTasks.add(this);

  /** The commands that wait for the outcome of {@code weft down}. They stay open until the exit. */
  private final List<AgentChannel> stoppers = new CopyOnWriteArrayList<>();

  // Guarded by this.
  private AgentFolders.Claim claim;
  private @Nullable AgentSocket startingSocket;
  private boolean closed;

  private BackgroundAgent(NodeConfig config, AgentFolders.Claim claim) {
    this.config = config;
    this.claim = claim;
  }

  /** Takes the right to run the agent, or returns nothing once another agent is ready. */
  public static Optional<BackgroundAgent> claim(NodeConfig config) throws IOException {
    AgentFolders folders = AgentFolders.of(config);
    Deadline deadline = Deadline.after(CLAIM_TIMEOUT.plus(config.waitFor()));
    Deadline notice = Deadline.after(NOTICE_DELAY);
    while (folders.running().isEmpty()) {
      Optional<AgentFolders.Claim> claim = folders.tryClaim();
      if (claim.isPresent()) {
        return Optional.of(new BackgroundAgent(config, claim.get()));
      }
      if (deadline.expired()) {
        throw new IOException(
            "another agent has neither become ready nor stopped; it locks " + folders.usual());
      }
      if (notice.expired()) {
        LOG.info("waiting for another agent to become ready or to stop");
        notice = Deadline.NONE;
      }
      Threads.sleep(CLAIM_POLL);
    }
    return Optional.empty();
  }

  /** Answers as a {@link StartingAgent} until {@link #start}. {@code exit} ends this process. */
  public synchronized void announceStart(Runnable exit) throws IOException {
    startingSocket = StartingAgent.listen(claim.folder(), exit);
  }

  /** Opens the agent's socket, and starts to look after it. */
  public synchronized void start(Agent agent, Setup setup) throws IOException {
    agent.handle(
        AgentProtocol.CONTROL_SOCKET, socket -> serve(new AgentChannel(socket), agent, setup));
    agent.listen(claim.folder(), config);
    Resources.closeQuietly(startingSocket);
    startingSocket = null;
    claim.touch();
    // File I/O on a home folder that hangs would hold a virtual thread's carrier.
    Threads.startDaemon(
        "weft-agent-upkeep", () -> Threads.retryIfOutOfMemory(() -> maintain(agent, setup)));
  }

  private void maintain(Agent agent, Setup setup) {
    String lastFailure = "";
    for (int ticks = 1; !agent.isStopped(); ticks++) {
      try {
        Threads.sleep(TICK);
        restoreFolder(agent, ticks % TICKS_PER_TOUCH == 0);
        lastFailure = "";
      } catch (IOException e) {
        if (!Text.reason(e).equals(lastFailure) && !agent.isStopped()) {
          lastFailure = Text.reason(e);
          LOG.warn(lastFailure);
        }
      }
      var _ = setup.services().get();
    }
  }

  /** The folder's name also changes with the host's, which a laptop may take from the network. */
  private synchronized void restoreFolder(Agent agent, boolean touch) throws IOException {
    if (closed || agent.isStopped()) {
      return;
    }
    AgentFolders folders = AgentFolders.of(config);
    if (!claim.isIntact() || !folders.includes(claim.folder())) {
      claim.close();
      Optional<AgentFolders.Claim> again = folders.tryClaim();
      if (again.isEmpty()) {
        if (folders.running().isPresent()) {
          agent.fail(new IOException("its folder was deleted, and another agent has started"));
        }
        return;
      }
      claim = again.get();
    }
    if (!agent.isReachable()) {
      agent.listen(claim.folder(), config);
      LOG.info("the agent's socket was gone, and is now in " + claim.folder());
      claim.touch();
    } else if (touch) {
      claim.touch();
    }
  }

  private void serve(AgentChannel channel, Agent agent, Setup setup) throws IOException {
    Fields request = channel.receiveSoon();
    if (request.type() == DOWN) {
      stoppers.add(channel);
      channel.sendQuietly(new FieldWriter(OUTPUT).text(TEXT, agent.node().name()));
      agent.stop();
      return;
    }
    try (channel) {
      try {
        switch (request.type()) {
          case STATUS -> {
            AgentStatus status = status(agent, setup);
            sendOutput(channel, request.has(FLAG) ? status.json().toString() : status.text());
          }
          case RETRY -> retry(channel, request, agent, setup);
          default -> throw AgentProtocol.unexpected(request);
        }
      } catch (IOException e) {
        channel.sendQuietly(AgentProtocol.failed(e));
      }
    }
  }

  private AgentStatus status(Agent agent, Setup setup) {
    List<String> problems = setup.services().get();
    return new AgentStatus(agent, config, started, setup.log(), problems);
  }

  private static void sendOutput(AgentChannel channel, String text) throws IOException {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    for (int at = 0; at < bytes.length; at += MAX_TEXT_CHARS) {
      byte[] part = Arrays.copyOfRange(bytes, at, Math.min(bytes.length, at + MAX_TEXT_CHARS));
      channel.send(new FieldWriter(OUTPUT).bytes(TEXT, part));
    }
    channel.send(new FieldWriter(DONE));
  }

  /** A refused login is repeated by the command, which has a terminal, and then shared. */
  private void retry(AgentChannel channel, Fields request, Agent agent, Setup setup)
      throws IOException {
    for (String option : request.texts(TEXT)) {
      if (!setup.options().contains(option)) {
        throw new IOException(AgentControl.differs("it was started without " + option));
      }
    }
    if (agent.node().rendezvous().loginRefused() && !request.has(FLAG)) {
      FieldWriter answer = new FieldWriter(LOGIN_NEEDED);
      channel.send(
          AgentProtocol.putVariables(answer, new AgentSettings(agent.node(), config).ownValues()));
      return;
    }
    agent
        .node()
        .reconnect()
        .thenApply(_ -> true)
        .completeOnTimeout(false, RETRY_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
        .join();
    List<String> problems = status(agent, setup).problems();
    if (!problems.isEmpty()) {
      throw new IOException(
          "the agent " + agent.node().name() + " is running, but " + String.join("\n", problems));
    }
    channel.send(new FieldWriter(DONE));
  }

  /** Waits until the agent is stopped, closes it, and tells {@code weft down} the outcome. */
  public void run(Agent agent) throws IOException, InterruptedException {
    try (agent) {
      agent.awaitThroughRefusals();
    } catch (IOException e) {
      finish(AgentProtocol.failed(e));
      throw e;
    }
    finish(new FieldWriter(DONE));
  }

  private void finish(FieldWriter outcome) {
    close();
    stoppers.forEach(channel -> channel.sendQuietly(outcome));
  }

  /** Deletes the folder, and lets another agent start. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      Resources.closeQuietly(startingSocket);
      claim.close();
      Resources.closeQuietly(exitTask);
    }
  }
}
