package io.weft.mpi.spi;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where the ranks of a communicator run. Sites and hosts are numbered from 0, in the order of their
 * lowest ranks, and no host is in two sites.
 *
 * @param sites the site of each rank
 * @param hosts the host of each rank
 */
public record Placement(List<Integer> sites, List<Integer> hosts) {
  /** Copies the lists. */
  public Placement {
    sites = List.copyOf(sites);
    hosts = List.copyOf(hosts);
  }

  /** Numbers the names of each rank's site and host. */
  public static Placement of(List<String> sites, List<String> hosts) {
    Map<String, Integer> siteNumbers = new HashMap<>();
    Map<List<String>, Integer> hostNumbers = new HashMap<>();
    List<Integer> siteOf = new ArrayList<>();
    List<Integer> hostOf = new ArrayList<>();
    for (int rank = 0; rank < sites.size(); rank++) {
      String site = sites.get(rank);
      siteOf.add(siteNumbers.computeIfAbsent(site, _ -> siteNumbers.size()));
      hostOf.add(
          hostNumbers.computeIfAbsent(List.of(site, hosts.get(rank)), _ -> hostNumbers.size()));
    }
    return new Placement(siteOf, hostOf);
  }

  /** Returns the number of ranks. */
  public int size() {
    return sites.size();
  }

  /** Returns the number of sites. */
  public int siteCount() {
    return Collections.max(sites) + 1;
  }

  /** Returns the number of hosts. */
  public int hostCount() {
    return Collections.max(hosts) + 1;
  }
}
