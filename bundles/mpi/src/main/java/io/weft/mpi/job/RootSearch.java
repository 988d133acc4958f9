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

/** Finds the steward of rank 0, whose site and ticket the others do not know. */
final class RootSearch {
  private final Node node;
  private final JobAccess access;
  private final Share share;
  private final Pattern names;
  private final BitSet seen;
  private @Nullable IOException obstacle;

  RootSearch(Node node, JobAccess access, Share share) {
    this.access = access;
    this.node = node;
    this.share = share;
    this.names = Pattern.compile(Pattern.quote(share.job()) + "-(?:part)?(\\d{1,5})(?!\\d)");
    this.seen = share.ranks();
  }

  /** Returns what the name of a rank's node holds. */
  static String rankTag(Share share) {
    return share.job() + "-" + share.first();
  }

  /** Returns what the name of a launcher's node holds. */
  static String partTag(Share share) {
    return share.job() + "-part" + share.first();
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
      Connection root = look();
      if (root != null) {
        return root;
      }
      if (deadline.expired()) {
        break;
      }
      backoff.pause(deadline);
    }
    if (obstacle != null) {
      throw new IOException(
          "cannot reach rank 0 of job " + share.job() + ": " + Text.reason(obstacle), obstacle);
    }
    BitSet missing = (BitSet) seen.clone();
    missing.flip(0, share.size());
    missing.set(0);
    throw new IOException(Roll.timedOut(share, missing, wait).message());
  }

  private @Nullable Connection look() throws IOException {
    obstacle = null;
    List<String> candidates = new ArrayList<>();
    try {
      for (Member member : node.nodes()) {
        for (Matcher name = names.matcher(member.name()); name.find(); ) {
          int rank = Integer.parseInt(name.group(1));
          if (rank == 0) {
            candidates.add(
                access.hasSuffix(node, member.name()) ? 0 : candidates.size(), member.name());
          }
          if (rank < share.size()) {
            seen.set(rank);
          }
        }
      }
    } catch (IOException e) {
      obstacle = e;
    }
    for (String candidate : candidates) {
      try {
        return access.connect(
            node, candidate, share.service(), ConnectOptions.DEFAULTS.withWait(Duration.ZERO));
      } catch (ConnectFailedException e) {
        switch (e.reason()) {
          case NO_SUCH_NODE, NO_SUCH_SERVICE -> {}
          case REFUSED, NO_PATH -> obstacle = e;
        }
      } catch (IOException e) {
        obstacle = e;
      }
    }
    return null;
  }
}
