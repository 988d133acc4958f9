package io.weft.mpi.job;

import io.weft.ConfigException;
import io.weft.Grid;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.spi.Launcher;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/**
 * The grid in this process for a job that has no ticket.
 *
 * @param variables those with which the job's processes join it
 */
public record PrivateGrid(Grid grid, Map<String, String> variables) implements Closeable {
  /** Tells whether a job with these variables has no ticket. */
  public static boolean isNeeded(Map<String, String> variables) throws ConfigException {
    return variables.getOrDefault("WEFT_TICKET", "").isBlank()
        && !Files.exists(Path.of(new NodeBuilder(variables).config().ticket()));
  }

  /** Starts one, if the range is the whole job. */
  static PrivateGrid start(Map<String, String> environment, RankRange range) throws IOException {
    if (range.count() < range.size()) {
      throw new ConfigException(
          "the %s ranks of job %s need a ticket to find each other: give --ticket or WEFT_TICKET"
              .formatted(range.size(), range.job()));
    }
    Grid grid =
        ServiceLoader.load(Launcher.class, Weft.class.getClassLoader())
            .findFirst()
            .orElseThrow(
                () ->
                    new ConfigException(
                        "weft-launcher is not on the class path: add it, or run the program with \"weft java\""))
            .startJobGrid();
    try {
      NodeConfig local = grid.builder(Grid.SITE).config();
      Map<String, String> variables = new HashMap<>(environment);
      variables.put("WEFT_TICKET", local.ticket());
      variables.merge("WEFT_INTERFACES", local.interfaces().getFirst(), (a, b) -> b + "," + a);
      variables.remove("WEFT_SSH");
      // The default site file describes the way to another grid.
      if (variables.getOrDefault("WEFT_SITE_FILE", "").isBlank()) {
        variables.put("WEFT_SITE_FILE", NodeConfig.NO_SITE_FILE);
      }
      return new PrivateGrid(grid, Map.copyOf(variables));
    } catch (IOException | RuntimeException e) {
      grid.close();
      throw e;
    }
  }

  String ticket() {
    return grid.ticket(Grid.SITE);
  }

  /** Tells whether the variables have a setting in which only a node can find a mistake. */
  boolean hasNodeSettings() throws ConfigException {
    NodeConfig config = new NodeBuilder(variables).config();
    return Stream.of(
            config.siteFile(),
            config.policy(),
            config.audit(),
            config.name(),
            config.allow(),
            config.assembly())
        .anyMatch(Optional::isPresent);
  }

  @Override
  public void close() throws IOException {
    grid.close();
  }
}
