package io.weft.mpi.job;

import io.weft.ConfigException;
import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.support.ProcessNode;
import io.weft.support.Resources;
import io.weft.trust.Ticket;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** A node, and the private grid that was started for it if there is no ticket. */
public final class Membership implements Closeable {
  private final Node node;
  private final Closeable leave;
  private final Map<String, String> variables;

  /** Gets the node, once the variables hold a ticket. */
  private interface Entry {
    Membership with(Map<String, String> variables) throws IOException;
  }

  private Membership(Node node, Closeable leave, Map<String, String> variables) {
    this.node = node;
    this.leave = leave;
    this.variables = Map.copyOf(variables);
  }

  /** Joins as a launcher. */
  static Membership ofPart(Map<String, String> environment, Share share) throws IOException {
    return join(
        environment,
        share,
        variables -> {
          Node node = joinAs(variables, RootSearch.partTag(share));
          return new Membership(node, node::close, variables);
        });
  }

  /** Takes the process's node for a rank. A job of one process keeps the name that it was given. */
  static Membership ofRank(Map<String, String> environment, Share share) throws IOException {
    boolean alone = share.size() == 1 && !environment.containsKey(Share.RANK);
    String tag = RootSearch.rankTag(share);
    return join(
        environment,
        share,
        variables -> {
          Node node =
              ProcessNode.borrow(
                  () -> alone ? new NodeBuilder(variables).join() : joinAs(variables, tag));
          if (!alone && !variables.containsKey(ProcessJob.LAUNCHER) && !node.name().contains(tag)) {
            throw new ConfigException(
                "the other ranks cannot find this one as "
                    + node.name()
                    + ": give --job, or call MPI.Init before anything else joins");
          }
          return new Membership(node, () -> ProcessNode.giveBack(node), variables);
        });
  }

  /** Joins the ticket's grid, or without a ticket a private one if the share is the whole job. */
  private static Membership join(Map<String, String> environment, Share share, Entry entry)
      throws IOException {
    Map<String, String> variables = new HashMap<>(environment);
    if (hasTicket(variables)) {
      return entry.with(variables);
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
      Membership membership = entry.with(variables);
      membership.node.onClose(() -> Resources.closeQuietly(grid));
      return membership;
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
  public void close() throws IOException {
    leave.close();
  }
}
