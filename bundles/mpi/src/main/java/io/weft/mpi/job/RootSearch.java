package io.weft.mpi.job;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Member;
import io.weft.Node;
import io.weft.internal.limit.Backoff;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the coordinator of rank 0 by its node name, since the others know neither its site nor its
 * ticket.
 */
final class RootSearch {
  private final Node node;
  private final JobAccess access;
  private final RankRange range;
  private final Pattern names;
  private final BitSet seen;
  private @Nullable IOException lastError;

  RootSearch(Node node, JobAccess access, RankRange range) {
    this.access = access;
    this.node = node;
    this.range = range;
    this.names = Pattern.compile(Pattern.quote(range.job()) + "-(?:part)?(\\d{1,5})(?!\\d)");
    this.seen = range.ranks();
  }

  /** Returns what the name of a rank's node holds. */
  static String rankTag(RankRange range) {
    return range.job() + "-" + range.first();
  }

  /** Returns what the name of a launcher's node holds. */
  static String partTag(RankRange range) {
    return range.job() + "-part" + range.first();
  }

  /**
   * Looks until the root answers.
   *
   * @throws IOException after {@code wait}, with the ranks that were never seen in the grid
   */
  Connection find(Duration wait) throws IOException {
    Deadline deadline = Deadline.after(wait);
    Backoff backoff = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(1));
    while (true) {
      Connection root = tryConnect();
      if (root != null) {
        return root;
      }
      if (deadline.expired()) {
        break;
      }
      backoff.pause(deadline);
    }
    if (lastError != null) {
      throw new IOException(
          "cannot reach rank 0 of job " + range.job() + ": " + Text.reason(lastError), lastError);
    }
    BitSet missing = (BitSet) seen.clone();
    missing.flip(0, range.size());
    missing.set(0);
    throw new IOException(RankTable.timedOut(range, missing, wait).message());
  }

  private @Nullable Connection tryConnect() throws IOException {
    lastError = null;
    List<String> candidates = new ArrayList<>();
    try {
      for (Member member : node.nodes()) {
        for (Matcher name = names.matcher(member.name()); name.find(); ) {
          int rank = Integer.parseInt(name.group(1));
          if (rank == 0) {
            candidates.add(
                access.hasSuffix(node, member.name()) ? 0 : candidates.size(), member.name());
          }
          if (rank < range.size()) {
            seen.set(rank);
          }
        }
      }
    } catch (IOException e) {
      lastError = e;
    }
    for (String candidate : candidates) {
      try {
        return access.connect(
            node, candidate, range.service(), ConnectOptions.DEFAULTS.withWait(Duration.ZERO));
      } catch (ConnectFailedException e) {
        switch (e.reason()) {
          case NO_SUCH_NODE, NO_SUCH_SERVICE -> {}
          case REFUSED, NO_PATH -> lastError = e;
        }
      } catch (IOException e) {
        lastError = e;
      }
    }
    return null;
  }
}
