package io.weft.mpi.job;

import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.internal.lifecycle.Resources;
import io.weft.spi.Deadline;
import io.weft.support.ProcessNode;
import io.weft.trust.Ticket;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;

/**
 * The node of a rank, and the private grid that was started for it if there is no ticket.
 *
 * @param variables those with which others join the same grid
 */
public record JobNode(Node node, Closeable leave, Map<String, String> variables)
    implements Closeable {

  private static final Duration DEFAULT_WAIT = Duration.ofMinutes(2);

  /** Gets the node, once the variables hold a ticket. */
  private interface NodeFactory {
    JobNode join(Map<String, String> variables) throws IOException;
  }

  /** Copies the variables. */
  public JobNode {
    variables = Map.copyOf(variables);
  }

  /** Returns how long the processes of a job wait for each other. */
  public static Duration joinTimeout(Map<String, String> variables) throws ConfigException {
    Duration wait = new NodeBuilder(variables).config().waitFor();
    return wait.isPositive() ? wait : DEFAULT_WAIT;
  }

  /** Takes the process's node for a rank. A job of one process keeps the name that it was given. */
  static JobNode ofRank(Map<String, String> environment, RankRange range) throws IOException {
    boolean alone = range.size() == 1 && environment.getOrDefault(RankRange.RANK, "").isEmpty();
    String tag = RootSearch.rankTag(range);
    return join(
        environment,
        range,
        variables -> {
          Node node =
              ProcessNode.borrow(
                  () -> alone ? new NodeBuilder(variables).join() : joinAsRank(variables, tag));
          if (!alone
              && variables.getOrDefault(RankRange.LAUNCHER, "").isEmpty()
              && !node.name().contains(tag)) {
            throw new ConfigException(
                "the other ranks cannot find this one as "
                    + node.name()
                    + ": give --job, or call MPI.Init before anything else joins");
          }
          return new JobNode(node, () -> ProcessNode.giveBack(node), variables);
        });
  }

  /** Joins for a rank that starts MPI again. The process's node may stay under its first name. */
  static JobNode ofLaterRound(Map<String, String> environment, RankRange range) throws IOException {
    return join(
        environment,
        range,
        variables -> {
          Node node = joinAsRank(variables, RootSearch.rankTag(range));
          return new JobNode(node, node, variables);
        });
  }

  /** Joins the ticket's grid, or without a ticket a private one if the range is the whole job. */
  private static JobNode join(Map<String, String> environment, RankRange range, NodeFactory factory)
      throws IOException {
    if (!PrivateGrid.isNeeded(environment)) {
      return factory.join(environment);
    }
    PrivateGrid grid = PrivateGrid.start(environment, range);
    try {
      JobNode jobNode = factory.join(grid.variables());
      jobNode.node.onClose(() -> Resources.closeQuietly(grid));
      return jobNode;
    } catch (IOException | RuntimeException e) {
      grid.close();
      throw e;
    }
  }

  /** Joins under a name that holds {@code tag}, and that no other owner's node would choose. */
  public static Node joinAsOwner(Map<String, String> variables, String tag) throws IOException {
    NodeBuilder builder = new NodeBuilder(variables);
    NodeConfig config = builder.config();
    String owner = Ticket.load(config.ticket()).credential().owner();
    return builder.name(name(config, tag + JobAccess.suffix(owner))).join();
  }

  /** Joins under the name that others expect of a rank, unless another owner's node has it. */
  static Node joinAsRank(Map<String, String> variables, String tag) throws IOException {
    NodeBuilder builder = new NodeBuilder(variables);
    NodeConfig config = builder.config();
    String name = name(config, tag);
    Deadline deadline = Deadline.after(config.waitFor());
    try {
      return builder.name(name).join();
    } catch (IOException e) {
      if (e instanceof ConfigException || (config.waitFor().isPositive() && deadline.expired())) {
        throw e;
      }
      Node node = joinAsOwner(variables, tag);
      if (hasSameOwner(node, name)) {
        Resources.closeQuietly(node);
        throw e;
      }
      return node;
    }
  }

  private static boolean hasSameOwner(Node node, String peer) {
    try {
      Connection probe =
          node.connect(peer, Node.PING_SERVICE, ConnectOptions.DEFAULTS.withWait(Duration.ZERO));
      probe.abort();
      return probe.peerOwner().equals(node.owner());
    } catch (IOException goneOrClosedToThisNode) {
      return false;
    }
  }

  /** Puts {@code tag} behind {@code WEFT_NAME}, or else in the place of the ticket's star. */
  public static String name(NodeConfig config, String tag) throws ConfigException {
    String pattern =
        config.name().isPresent() ? config.name().get().split("\\.", 2)[0] + "-*" : pattern(config);
    return pattern.replaceFirst("\\*", tag).replace("*", "").replace('?', 'x');
  }

  private static String pattern(NodeConfig config) throws ConfigException {
    String pattern = Ticket.load(config.ticket()).credential().names();
    if (!pattern.contains("*")) {
      throw new ConfigException(
          "a job names its own nodes, and the ticket allows only \"%s\": invite with --names '%<s-*'"
              .formatted(pattern));
    }
    return pattern;
  }

  @Override
  public void close() throws IOException {
    leave.close();
  }
}
