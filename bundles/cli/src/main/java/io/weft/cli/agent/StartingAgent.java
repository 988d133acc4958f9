package io.weft.cli.agent;

import static io.weft.cli.agent.AgentProtocol.CONTROL_SOCKET;
import static io.weft.cli.agent.AgentProtocol.DOWN;
import static io.weft.cli.agent.AgentProtocol.NUMBER;
import static io.weft.cli.agent.AgentProtocol.OUTPUT;
import static io.weft.cli.agent.AgentProtocol.STATUS;

import io.weft.NodeConfig;
import io.weft.internal.lifecycle.Threads;
import io.weft.support.wire.FieldWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Both ends of the socket on which an agent answers {@code weft status} and {@code down} until it
 * is ready, which takes as long as an SSH prompt does. Other commands do not use that socket.
 */
public final class StartingAgent {
  static final String SOCKET = "start.sock";

  private StartingAgent() {}

  /** Listens in the agent's folder. {@code exit} ends this process. */
  static AgentSocket listen(Path folder, Runnable exit) throws IOException {
    Agent.Handler handler =
        socket -> {
          try (AgentChannel channel = new AgentChannel(socket)) {
            boolean down = channel.receiveSoon().type() == DOWN;
            channel.send(new FieldWriter(OUTPUT).number(NUMBER, ProcessHandle.current().pid()));
            if (down) {
              Threads.join(Threads.startDaemon("weft-agent-exit", exit));
            }
          }
        };
    return new AgentSocket(folder, SOCKET, Map.of(CONTROL_SOCKET, handler));
  }

  /**
   * Returns the process ID of this user's agent, if it is starting. An agent opens its usual socket
   * before it closes this one, so call this before {@link AgentControl#find}.
   */
  public static OptionalLong find(NodeConfig config) throws IOException {
    return ask(config, STATUS);
  }

  /** As {@link #find}, and stops that agent and waits for its exit. */
  public static OptionalLong stop(NodeConfig config) throws IOException {
    return ask(config, DOWN);
  }

  private static OptionalLong ask(NodeConfig config, int request) throws IOException {
    for (Path folder : AgentFolders.of(config).own()) {
      try (AgentChannel channel =
          new AgentChannel(AgentSocket.dial(folder, SOCKET, new byte[] {(byte) CONTROL_SOCKET}))) {
        channel.send(new FieldWriter(request));
        long pid = AgentProtocol.expect(OUTPUT, channel.receiveSoon()).number(NUMBER);
        AgentControl.awaitExit(channel);
        return OptionalLong.of(pid);
      } catch (IOException absentOrReady) {
        // The usual socket tells which.
      }
    }
    return OptionalLong.empty();
  }
}
