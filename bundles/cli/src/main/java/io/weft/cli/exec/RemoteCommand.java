package io.weft.cli.exec;

import io.weft.Connection;
import io.weft.cli.shell.PosixSignal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A command for another node, which runs with this process's standard streams, signals and
 * terminal.
 *
 * @param words what the remote shell gets, joined by spaces; none for a login shell
 * @param user the Unix user that the node must run as, or "" for any
 * @param variables added to the command's environment
 * @param readsInput whether the command gets this process's input, and not an empty one
 */
public record RemoteCommand(
    List<byte[]> words,
    String user,
    Map<String, String> variables,
    TerminalChoice terminal,
    boolean readsInput) {
  private static final List<PosixSignal> FORWARDED =
      List.of(PosixSignal.HUP, PosixSignal.INT, PosixSignal.TERM, PosixSignal.USR1);

  /** Whether the command gets a terminal. */
  public enum TerminalChoice {
    /** Only a login shell does, and only if the input is a terminal. */
    AUTO,
    ALWAYS,
    NEVER
  }

  /** Connects to {@link ExecServer#BULK_SERVICE} of the same node. */
  public interface BulkConnector {
    /** Is called at most once, on a thread of its own. */
    Connection connect() throws IOException;
  }

  /**
   * Runs it, and closes the connection. The process should then exit, since its input and output
   * are closed and it still catches signals.
   *
   * @return its exit status, or 128 plus the signal that ended it
   * @throws IOException if that is unknown, or would hide a loss of output
   */
  public int run(Connection connection, BulkConnector bulk)
      throws IOException, InterruptedException {
    LocalStream in = new LocalStream(ExecMessage.INPUT);
    boolean wanted =
        terminal == TerminalChoice.ALWAYS || (terminal == TerminalChoice.AUTO && words.isEmpty());
    try (LocalTerminal local =
        wanted && readsInput && in.mayBeTerminal() ? LocalTerminal.open() : null) {
      ReadableByteChannel input =
          local != null
              ? new EscapeFilter(in)
              : readsInput ? in : Channels.newChannel(InputStream.nullInputStream());
      ExecClient client =
          new ExecClient(
              connection,
              bulk,
              input,
              new LocalStream(ExecMessage.OUTPUT),
              new LocalStream(ExecMessage.ERROR));
      client.start(request(local));
      // The rest of the set-up overlaps with the round trip.
      if (local != null) {
        local.makeRaw();
        var _ = PosixSignal.WINCH.handle(() -> client.resize(local.size()));
        client.resize(local.size()); // It may have changed since the request.
      }
      for (PosixSignal signal : FORWARDED) {
        // An interactive shell would ignore a request to end, so there it ends this process.
        if (local == null || !words.isEmpty() || signal == PosixSignal.USR1) {
          var _ = signal.handle(() -> client.signal(signal));
        }
      }
      return client.await();
    } finally {
      connection.abort();
    }
  }

  private ExecRequest request(@Nullable LocalTerminal local) {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int i = 0; i < words.size(); i++) {
      if (i > 0) {
        line.write(' ');
      }
      line.writeBytes(words.get(i));
    }
    if (!words.isEmpty() && line.size() == 0) {
      line.write(' '); // An empty command is still no request for a login shell.
    }
    if (local == null && terminal != TerminalChoice.ALWAYS) {
      return new ExecRequest(line.toByteArray(), user, variables, null, new byte[0]);
    }
    Map<String, String> all = new HashMap<>(variables);
    all.putIfAbsent("TERM", System.getenv().getOrDefault("TERM", "dumb"));
    return local == null
        ? new ExecRequest(line.toByteArray(), user, all, WindowSize.DEFAULT, new byte[0])
        : new ExecRequest(line.toByteArray(), user, all, local.size(), local.modes().encode());
  }
}
