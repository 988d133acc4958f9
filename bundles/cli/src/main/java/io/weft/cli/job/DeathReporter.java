package io.weft.cli.job;

import io.weft.Node;
import io.weft.NodeName;
import io.weft.cli.exec.DetachedShell;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.Map;

/**
 * Tells a job's other parts that this process has died. They cannot see that by themselves: behind
 * a proxy or an SSH gateway a death looks like an outage, which the job must survive.
 *
 * <p>A helper shell waits for the end of this process. It then runs a node of the same name for a
 * few seconds, and a stream fails at once when another process has its peer's name.
 */
public final class DeathReporter implements Closeable {
  private static final String SCRIPT =
      """
      trap '' USR1 USR2
      read -r _ && exit
      sh -c 'echo $$; exec "$0" node' "$1" 2>&1 | {
        read -r pid
        grep -q ' is ready' && sleep 4 && kill "$pid"
      }
      """;

  private final OutputStream shell;

  /**
   * Starts the shell.
   *
   * @param options the variables that stand for the options with which the node has joined
   */
  public DeathReporter(Node node, Invocation invocation, Map<String, String> options)
      throws IOException {
    ProcessBuilder builder =
        DetachedShell.of(SCRIPT, invocation.command()).redirectOutput(Redirect.DISCARD);
    builder.environment().putAll(options);
    builder.environment().put("WEFT_NAME", NodeName.parse(node.name()).name());
    builder.environment().put("WEFT_WAIT", "5s");
    shell = builder.start().getOutputStream();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close, "weft-job-exit"));
  }

  /** Ends the shell with no report, since this process is ending in order. */
  @Override
  public synchronized void close() {
    try (shell) {
      shell.write('\n');
    } catch (IOException endedBefore) {
      // Nothing is left to do.
    }
  }
}
