package io.weft;

import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The services of a grid that one node may use.
 *
 * @param byNode the sorted services of each node that answered, which may be none
 * @param unanswered the reason for each node that did not
 */
public record ServiceListing(
    SortedMap<String, List<String>> byNode, SortedMap<String, String> unanswered) {
  /** Copies the maps. */
  public ServiceListing {
    byNode = Collections.unmodifiableSortedMap(new TreeMap<>(byNode));
    unanswered = Collections.unmodifiableSortedMap(new TreeMap<>(unanswered));
  }
}
