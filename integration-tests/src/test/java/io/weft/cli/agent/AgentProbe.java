package io.weft.cli.agent;

import io.weft.support.wire.Fields;
import java.io.IOException;

/** Gives the fuzzer the parsers of the messages on an agent's socket. */
public final class AgentProbe {
  private AgentProbe() {}

  /** Reads a message as the end that gets its type would. */
  public static void decode(byte[] bytes) throws IOException {
    Fields message = Fields.parse(bytes);
    switch (message.type()) {
      case AgentProtocol.VALUES -> AgentProtocol.variables(message);
      case AgentProtocol.CONNECT -> AgentProtocol.options(message);
      case AgentProtocol.CONNECTED -> AgentProtocol.attempts(message);
      default -> {
        try {
          AgentProtocol.expect(AgentProtocol.DONE, message);
        } catch (IllegalArgumentException reportedByTheMessage) {
          throw new IOException(reportedByTheMessage);
        }
      }
    }
  }
}
