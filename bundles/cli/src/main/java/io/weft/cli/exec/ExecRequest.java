package io.weft.cli.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a caller asks to run.
 *
 * @param command the line for the shell, or no bytes for a login shell
 * @param user the Unix user that the caller expects, or "" for any
 * @param window the size of the terminal, or null for pipes
 * @param modes the terminal's, from {@link TerminalModes#encode}
 */
@SuppressWarnings("ArrayRecordComponent")
record ExecRequest(
    byte[] command,
    String user,
    Map<String, String> variables,
    @Nullable WindowSize window,
    byte[] modes) {
  private static final int VERSION = 1;
  private static final int COMMAND = 1;
  private static final int USER = 2;
  private static final int VARIABLE = 3;
  private static final int WINDOW = 4;
  private static final int MODES = 5;
  private static final int PIECE_BYTES = 60_000;

  static ExecRequest decode(byte[] message) throws ProtocolException {
    Fields fields = Fields.parse(message);
    if (fields.type() != VERSION) {
      throw new ProtocolException(
          "the request has version " + fields.type() + ", and this node knows only " + VERSION);
    }
    ByteArrayOutputStream command = new ByteArrayOutputStream();
    for (byte[] piece : fields.all(COMMAND)) {
      command.writeBytes(checkNoZero(piece));
    }
    Map<String, String> variables = new LinkedHashMap<>();
    for (byte[] entry : fields.all(VARIABLE)) {
      String[] parts = new String(checkNoZero(entry), UTF_8).split("=", 2);
      if (parts.length < 2 || parts[0].isEmpty()) {
        throw new ProtocolException("a variable of the request is not NAME=value");
      }
      variables.put(parts[0], parts[1]);
    }
    return new ExecRequest(
        command.toByteArray(),
        fields.text(USER),
        variables,
        fields.has(WINDOW) ? WindowSize.decode(fields.bytes(WINDOW)) : null,
        fields.bytes(MODES));
  }

  /**
   * Returns its encoding.
   *
   * @throws IllegalArgumentException if it is too long for a message
   */
  byte[] encode() {
    FieldWriter out = new FieldWriter(VERSION).text(USER, user).bytes(MODES, modes);
    for (int at = 0; at < command.length; at += PIECE_BYTES) {
      out.bytes(
          COMMAND, Arrays.copyOfRange(command, at, Math.min(command.length, at + PIECE_BYTES)));
    }
    for (Map.Entry<String, String> variable : variables.entrySet()) {
      out.text(VARIABLE, variable.getKey() + "=" + variable.getValue());
    }
    if (window != null) {
      out.bytes(WINDOW, window.encode());
    }
    byte[] bytes = out.toBytes();
    if (bytes.length > ExecMessage.MAX_PAYLOAD_BYTES) {
      throw new IllegalArgumentException(
          "the command has "
              + bytes.length
              + " bytes; the limit is "
              + ExecMessage.MAX_PAYLOAD_BYTES);
    }
    return bytes;
  }

  private static byte[] checkNoZero(byte[] bytes) throws ProtocolException {
    for (byte b : bytes) {
      if (b == 0) {
        throw new ProtocolException("the command or a variable holds a zero byte");
      }
    }
    return bytes;
  }
}
