package io.weft.mpi.job;

import io.weft.ConfigException;
import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.support.Resources;
import io.weft.trust.Ticket;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A node, and the private grid that was started for it if there is no ticket. */
public final class Membership implements Closeable {
  private final Node node;
  private final @Nullable Grid grid;
  private final Map<String, String> variables;

  private Membership(Node node, @Nullable Grid grid, Map<String, String> variables) {
    this.node = node;
    this.grid = grid;
    this.variables = Map.copyOf(variables);
  }

  /** Joins the ticket's grid, or without a ticket a private one if the share is the whole job. */
  static Membership join(Map<String, String> environment, Share share, String tag)
      throws IOException {
    Map<String, String> variables = new HashMap<>(environment);
    if (hasTicket(variables)) {
      return new Membership(joinAs(variables, tag), null, variables);
    }
    if (share.count() < share.size()) {
      throw new ConfigException(
          "the %d ranks of job %s need a ticket to find each other: give --ticket or WEFT_TICKET"
              .formatted(share.size(), share.job()));
    }
    Grid grid = Weft.localGrid();
    try {
      NodeConfig local = grid.builder(Grid.SITE).config();
      variables.put("WEFT_TICKET", local.ticket());
      variables.merge("WEFT_INTERFACES", local.interfaces().getFirst(), (a, b) -> b + "," + a);
      variables.remove("WEFT_SSH");
      return new Membership(joinAs(variables, tag), grid, variables);
    } catch (IOException | RuntimeException e) {
      grid.close();
      throw e;
    }
  }

  private static boolean hasTicket(Map<String, String> variables) throws ConfigException {
    return !variables.getOrDefault("WEFT_TICKET", "").isBlank()
        || Files.exists(Path.of(new NodeBuilder(variables).config().ticket()));
  }

  /**
   * Joins under a name that holds {@code tag}: behind {@code WEFT_NAME}, or else in the place of
   * the star in the ticket's pattern.
   */
  public static Node joinAs(Map<String, String> variables, String tag) throws IOException {
    NodeBuilder builder = new NodeBuilder(variables);
    NodeConfig config = builder.config();
    String pattern =
        config.name().isPresent() ? config.name().get().split("\\.", 2)[0] + "-*" : pattern(config);
    return builder.name(pattern.replaceFirst("\\*", tag).replace("*", "").replace('?', 'x')).join();
  }

  private static String pattern(NodeConfig config) throws ConfigException {
    String pattern = Ticket.load(config.ticket()).credential().names();
    if (!pattern.contains("*")) {
      throw new ConfigException(
          "each rank needs a name, and the ticket allows only \"%s\": invite with --names '%<s-*'"
              .formatted(pattern));
    }
    return pattern;
  }

  Node node() {
    return node;
  }

  /** Returns the variables with which others join the same grid. */
  Map<String, String> variables() {
    return variables;
  }

  @Override
  public void close() {
    try {
      node.close();
    } finally {
      Resources.closeQuietly(grid);
    }
  }
}
