package io.weft.cli;

import io.weft.Grid;
import io.weft.Weft;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Runs a command in a throwaway grid on loopback, which has a node called {@code target}. The build
 * records a ping this way for its AOT cache. The grid stays in this process so that the cache holds
 * only what a node needs.
 */
final class Training {
  private Training() {}

  public static void main(String[] command) throws IOException, InterruptedException {
    int status = Subcommand.FAILED;
    try (Grid grid = Weft.localGrid()) {
      grid.join("target");
      ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
      Map<String, String> environment = builder.environment();
      environment.keySet().removeIf(name -> name.startsWith("WEFT_"));
      environment.put("WEFT_TICKET", grid.ticket(Grid.SITE));
      environment.put("WEFT_INTERFACES", "lo*");
      environment.put("no_proxy", "*");
      Process process = builder.start();
      if (process.waitFor(2, TimeUnit.MINUTES)) {
        status = process.exitValue();
      }
      process.destroyForcibly();
    }
    System.exit(status);
  }
}
