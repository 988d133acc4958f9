package io.weft.cli.agent;

import io.weft.Attempt;
import io.weft.ConfigException;
import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The messages on an agent's socket, which {@code docs/internals/wire-formats.md} describes. They
 * are numbers and not a sealed type, since linking a pattern switch takes a tenth of the time that
 * a short command may use.
 */
final class AgentProtocol {
  static final int VERSION = 1;

  // The first byte of a local connection.
  static final int COMMAND_SOCKET = 'A';
  static final int DATA_SOCKET = 'D';
  static final int CONTROL_SOCKET = 'S';

  // Messages to the agent.
  static final int HELLO = 1;
  static final int VALUES = 2;
  static final int CONNECT = 3;
  static final int SHUT_DOWN = 4;
  static final int CLOSE = 5;
  static final int ASK_STACK = 6;
  static final int RESOLVE = 7;
  static final int STATUS = 8;
  static final int RETRY = 9;
  static final int DOWN = 10;
  static final int SERVICES = 11;

  // Messages from the agent.
  static final int DONE = 32;
  static final int FAILED = 33;
  static final int VARIABLES = 34;
  static final int WELCOME = 35;
  static final int CONNECTED = 36;
  static final int SETTLED = 37;
  static final int STACK = 38;
  static final int INPUT_ENDED = 39;
  static final int READ_FAILED = 40;
  static final int WRITE_FAILED = 41;
  static final int DELIVERED = 42;
  static final int OUTPUT = 43;
  static final int LOGIN_NEEDED = 44;

  // Fields.
  static final int TEXT = 1;
  static final int NUMBER = 2;
  static final int FLAG = 3;
  static final int AGENT_ID = 4;
  static final int NODE = 5;
  static final int OWNER = 6;
  static final int SERVICE = 7;
  static final int ASSEMBLY = 8;
  static final int CONTROL_ASSEMBLY = 9;
  static final int TICKET = 10;
  static final int CERTIFICATE = 11;
  private static final int WAIT_MILLIS = 12;
  private static final int TIMEOUT_MILLIS = 13;
  private static final int ATTEMPT = 14;
  private static final int KIND = 15;

  /** So many characters fit in a field, whatever they are. */
  static final int MAX_TEXT_CHARS = 12_000;

  private static final int MAX_ATTEMPTS = 16;
  private static final int MAX_ATTEMPT_CHARS = 500;
  private static final String BAD_CONFIGURATION = "CONFIGURATION";
  private static final String BAD_ARGUMENT = "ARGUMENT";

  private record Loser(String assembly, String reason, Duration time) implements Attempt {}

  private AgentProtocol() {}

  /** Returns a message that has one text. */
  static FieldWriter text(int type, String text) {
    return new FieldWriter(type).text(TEXT, shorten(text, MAX_TEXT_CHARS));
  }

  private static String shorten(String text, int chars) {
    return text.length() > chars ? text.substring(0, chars) : text;
  }

  /** Adds variables to a message. A value that has to be shortened matches nothing. */
  static FieldWriter putVariables(FieldWriter message, Map<String, String> variables) {
    for (Map.Entry<String, String> variable : variables.entrySet()) {
      message.text(TEXT, shorten(variable.getKey() + "=" + variable.getValue(), MAX_TEXT_CHARS));
    }
    return message;
  }

  static Map<String, String> variables(Fields message) throws ProtocolException {
    Map<String, String> variables = new HashMap<>();
    for (String entry : message.texts(TEXT)) {
      int equals = entry.indexOf('=');
      if (equals < 0) {
        throw new ProtocolException("a variable has no value");
      }
      variables.put(entry.substring(0, equals), entry.substring(equals + 1));
    }
    return variables;
  }

  /** Adds options to a request. The wait is always given, since the agent's own does not apply. */
  static FieldWriter putOptions(FieldWriter request, ConnectOptions options, Duration wait) {
    if (options.assembly().isPresent()) {
      request.text(ASSEMBLY, options.assembly().get().toString());
    }
    return request
        .number(WAIT_MILLIS, options.waitFor().orElse(wait).toMillis())
        .number(TIMEOUT_MILLIS, Math.max(1, options.timeout().toMillis()))
        .flag(FLAG, options.callbacks());
  }

  static ConnectOptions options(Fields request) throws ProtocolException {
    try {
      ConnectOptions options =
          ConnectOptions.DEFAULTS
              .withWait(Duration.ofMillis(request.number(WAIT_MILLIS)))
              .withTimeout(Duration.ofMillis(request.number(TIMEOUT_MILLIS)));
      options = request.has(FLAG) ? options.withCallbacks() : options;
      return request.has(ASSEMBLY) ? options.withAssembly(request.text(ASSEMBLY)) : options;
    } catch (IllegalArgumentException e) {
      throw new ProtocolException(Text.reason(e));
    }
  }

  static FieldWriter putAttempts(FieldWriter message, List<Attempt> attempts) {
    for (Attempt attempt : attempts.subList(0, Math.min(attempts.size(), MAX_ATTEMPTS))) {
      message.bytes(
          ATTEMPT,
          new FieldWriter(0)
              .text(ASSEMBLY, attempt.assembly())
              .text(TEXT, shorten(attempt.reason(), MAX_ATTEMPT_CHARS))
              .number(NUMBER, attempt.time().toNanos())
              .toBytes());
    }
    return message;
  }

  static List<Attempt> attempts(Fields message) throws ProtocolException {
    List<Attempt> attempts = new ArrayList<>();
    for (byte[] bytes : message.all(ATTEMPT)) {
      Fields attempt = Fields.parse(bytes);
      attempts.add(
          new Loser(
              attempt.text(ASSEMBLY),
              attempt.text(TEXT),
              Duration.ofNanos(attempt.number(NUMBER))));
    }
    return List.copyOf(attempts);
  }

  /** Describes a failure so that {@link #expect} throws one of the same kind. */
  static FieldWriter failed(Throwable failure) {
    String reason = Text.reason(failure);
    if (failure instanceof ConnectFailedException e) {
      // The exception adds the lines of its attempts again.
      String list =
          String.valueOf(new ConnectFailedException(e.reason(), "", e.attempts()).getMessage());
      String whole = String.valueOf(e.getMessage());
      FieldWriter message = text(FAILED, whole.substring(0, whole.length() - list.length()));
      return putAttempts(message.text(KIND, e.reason().name()), e.attempts());
    }
    String kind =
        failure instanceof ConfigException
            ? BAD_CONFIGURATION
            : failure instanceof IllegalArgumentException ? BAD_ARGUMENT : "";
    return text(FAILED, reason).text(KIND, kind);
  }

  /**
   * Returns a message if it has the expected type, and throws the failure that it reports if any.
   *
   * @throws IllegalArgumentException if the agent's node threw one
   */
  static Fields expect(int type, Fields message) throws IOException {
    if (message.type() == type) {
      return message;
    }
    if (message.type() != FAILED) {
      throw unexpected(message);
    }
    String reason = message.text(TEXT);
    String kind = message.text(KIND);
    for (ConnectFailedException.Reason known : ConnectFailedException.Reason.values()) {
      if (known.name().equals(kind)) {
        throw new ConnectFailedException(known, reason, attempts(message));
      }
    }
    if (kind.equals(BAD_ARGUMENT)) {
      throw new IllegalArgumentException(reason);
    }
    throw kind.equals(BAD_CONFIGURATION) ? new ConfigException(reason) : new IOException(reason);
  }

  static ProtocolException unexpected(Fields message) {
    return new ProtocolException(
        "unexpected message of type " + message.type() + " on the agent's socket");
  }
}
