package io.weft.mpi.job;

import io.weft.Connection;
import io.weft.Member;
import io.weft.Node;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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
    NodeSearch search = new NodeSearch(node, access, range.service(), this::candidates);
    Optional<Connection> root = search.find(Deadline.after(wait));
    if (root.isPresent()) {
      return root.get();
    }
    IOException lastError = search.lastError().orElse(null);
    if (lastError != null) {
      throw new IOException(
          "cannot reach rank 0 of job " + range.job() + ": " + Text.reason(lastError), lastError);
    }
    BitSet missing = (BitSet) seen.clone();
    missing.flip(0, range.size());
    missing.set(0);
    throw new IOException(RankTable.timedOut(range, missing, wait).message());
  }

  private List<String> candidates(List<Member> members) {
    List<String> candidates = new ArrayList<>();
    for (Member member : members) {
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
    return candidates;
  }
}
