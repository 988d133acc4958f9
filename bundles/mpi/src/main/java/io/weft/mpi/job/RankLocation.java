package io.weft.mpi.job;

import io.weft.NodeName;

/**
 * Where a rank is.
 *
 * @param node the {@code NAME.SITE} of its node
 * @param host its host's name, which means something only within the site
 * @param profile what the other ranks need to know of its collective algorithms
 */
public record RankLocation(String node, String host, String profile) {
  public String site() {
    return NodeName.parse(node).site();
  }
}
