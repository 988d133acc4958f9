package io.weft.cli.setup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Calls the functions of {@code remote.sh} on the SSH host, through the shared login. */
final class RemoteShell {
  /**
   * The remote user's shell may be csh or fish, so this is all that it sees. The script comes as
   * the first line of the input, and {@code read} leaves the rest for the script's commands.
   */
  private static final String COMMAND =
      "exec sh -c 'IFS= read -r script && eval \"$(printf %b \"$script\")\"' weft-setup";

  /** Counts from the end of the input, which may take any time to upload. */
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  private static final int MAX_OUTPUT_BYTES = 64 * 1024;
  private static final int LINES_QUOTED = 3;

  /** Writes a step's standard input. */
  interface Input {
    Input NONE = _ -> {};

    void writeTo(OutputStream out) throws IOException;
  }

  /** Has a user's shell run a command. */
  interface Sessions {
    ProcessBuilder session(String command) throws IOException;
  }

  private final Sessions login;
  private final String host;

  RemoteShell(Sessions login, String host) {
    this.login = login;
    this.host = host;
  }

  /** Runs a function with its arguments, none of which may be a secret. */
  RemoteFacts call(Input input, String... words) throws IOException, InterruptedException {
    Process ssh = login.session(COMMAND).start();
    try {
      CompletableFuture<String> out = tail(ssh.getInputStream());
      CompletableFuture<String> err = tail(ssh.getErrorStream());
      IOException unsent = null;
      try (OutputStream in = ssh.getOutputStream()) {
        in.write(script(words).getBytes(UTF_8));
        input.writeTo(in);
      } catch (IOException e) {
        unsent = e; // If the step has failed, that is the cause.
      }
      if (!ssh.waitFor(TIMEOUT)) {
        throw new IOException(host + " has not answered for " + TIMEOUT.toMinutes() + " minutes");
      }
      RemoteFacts facts = RemoteFacts.parse(out.join());
      if (ssh.exitValue() != 0 || facts.find("done").isEmpty()) {
        throw new IOException("on " + host + ": " + reason(err.join(), ssh.exitValue()), unsent);
      }
      if (unsent != null) {
        throw unsent;
      }
      return facts;
    } finally {
      ssh.destroy();
    }
  }

  /** Returns the script and the call as one line, with the escapes that {@code printf %b} reads. */
  private static String script(String... words) throws IOException {
    try (InputStream in =
        Objects.requireNonNull(RemoteShell.class.getResourceAsStream("remote.sh"))) {
      String call = Stream.of(words).map(Text::shellWord).collect(joining(" "));
      String script = new String(in.readAllBytes(), UTF_8) + call + "\nsay 'done' yes";
      return script.replace("\\", "\\\\").replace("\n", "\\n") + "\n";
    }
  }

  private static String reason(String errors, int status) {
    List<String> lines = errors.lines().filter(line -> !line.isBlank()).toList();
    return lines.isEmpty()
        ? "the login shell did not run the set-up (status "
            + status
            + "): it must be able to run sh"
        : Text.printable(
            String.join(
                "; ", lines.subList(Math.max(0, lines.size() - LINES_QUOTED), lines.size())));
  }

  /** Reads a stream to its end, and keeps the last of it. */
  private static CompletableFuture<String> tail(InputStream stream) {
    CompletableFuture<String> result = new CompletableFuture<>();
    Threads.startDaemon(
        "weft-setup-output",
        () -> {
          byte[] before = {};
          byte[] last = {};
          try (stream) {
            byte[] next = stream.readNBytes(MAX_OUTPUT_BYTES);
            while (next.length > 0) {
              before = last;
              last = next;
              next = stream.readNBytes(MAX_OUTPUT_BYTES);
            }
          } catch (IOException ended) {
            // The exit status tells.
          }
          byte[] both = Arrays.copyOf(before, before.length + last.length);
          System.arraycopy(last, 0, both, before.length, last.length);
          result.complete(new String(both, UTF_8));
        });
    return result;
  }
}
