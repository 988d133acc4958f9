package io.weft.cli.agent;

import static io.weft.cli.agent.AgentProtocol.CONTROL_SOCKET;
import static io.weft.cli.agent.AgentProtocol.DONE;
import static io.weft.cli.agent.AgentProtocol.DOWN;
import static io.weft.cli.agent.AgentProtocol.FLAG;
import static io.weft.cli.agent.AgentProtocol.LOGIN_NEEDED;
import static io.weft.cli.agent.AgentProtocol.OUTPUT;
import static io.weft.cli.agent.AgentProtocol.RETRY;
import static io.weft.cli.agent.AgentProtocol.STATUS;
import static io.weft.cli.agent.AgentProtocol.TEXT;

import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The requests of {@code weft up}, {@code status} and {@code down} to a running agent. */
public final class AgentControl {
  /** Logs in to a gateway on this process's terminal. */
  public interface Login {
    /** Logs in as a node with these options would, and keeps the login until it is closed. */
    Closeable open(NodeConfig config) throws IOException;
  }

  private final Path folder;
  private final NodeConfig config;

  private AgentControl(Path folder, NodeConfig config) {
    this.folder = folder;
    this.config = config;
  }

  /** Finds the agent of this user and host. */
  public static Optional<AgentControl> find(NodeConfig config) throws IOException {
    return AgentFolders.of(config).running().map(folder -> new AgentControl(folder, config));
  }

  /** Returns the agent's status, as lines or as one JSON object. */
  public String status(boolean json) throws IOException {
    try (AgentChannel channel = AgentChannel.dial(folder, CONTROL_SOCKET)) {
      channel.send(new FieldWriter(STATUS).flag(FLAG, json));
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      for (Fields part = channel.receiveSoon(); part.type() != DONE; part = channel.receiveSoon()) {
        text.writeBytes(AgentProtocol.expect(OUTPUT, part).bytes(TEXT));
      }
      return text.toString(StandardCharsets.UTF_8);
    } catch (SocketTimeoutException e) {
      throw silent(e);
    }
  }

  /** Stops the agent, waits for delivery and for its exit, and returns its name. */
  public String down() throws IOException {
    try (AgentChannel channel = AgentChannel.dial(folder, CONTROL_SOCKET)) {
      channel.send(new FieldWriter(DOWN));
      String name = AgentProtocol.expect(OUTPUT, channel.receiveSoon()).text(TEXT);
      Fields outcome = channel.receive();
      awaitExit(channel);
      AgentProtocol.expect(DONE, outcome);
      return name;
    } catch (SocketTimeoutException e) {
      throw silent(e);
    } catch (EOFException e) {
      throw new IOException("the agent ended before it confirmed that all was delivered", e);
    }
  }

  static void awaitExit(AgentChannel channel) {
    try {
      channel.receiveSoon();
    } catch (IOException expected) {
      // The system closes the socket when the process ends.
    }
  }

  /**
   * Checks that the agent has the settings that this command gives, has it try again what has
   * failed, and returns its name.
   *
   * @param options as in {@link BackgroundAgent.Setup}
   * @throws IOException if a setting differs, or a problem remains
   */
  public String retry(List<String> options, Login login) throws IOException {
    String name;
    try {
      name = AgentConnector.greet(folder, config, true).name();
    } catch (SocketTimeoutException e) {
      throw silent(e);
    } catch (IOException e) {
      throw new IOException(differs(Text.reason(e)), e);
    }
    Fields answer = askToRetry(options, false);
    if (answer.type() == LOGIN_NEEDED) {
      Map<String, String> variables = new HashMap<>(config.environment());
      variables.putAll(AgentProtocol.variables(answer));
      try (Closeable _ = login.open(new NodeBuilder(variables).config())) {
        answer = askToRetry(options, true);
      }
    }
    AgentProtocol.expect(DONE, answer);
    return name;
  }

  static String differs(String difference) {
    return "an agent is already running, and " + difference + ": stop it first with 'weft down'";
  }

  private Fields askToRetry(List<String> options, boolean loggedIn) throws IOException {
    try (AgentChannel channel = AgentChannel.dial(folder, CONTROL_SOCKET)) {
      FieldWriter request = new FieldWriter(RETRY).flag(FLAG, loggedIn);
      options.forEach(option -> request.text(TEXT, option));
      channel.send(request);
      return channel.receive();
    }
  }

  private IOException silent(SocketTimeoutException cause) {
    return new IOException(
        "the agent does not answer, and may be paused; its process ID is in "
            + folder.resolve(AgentFolders.LOCK),
        cause);
  }
}
