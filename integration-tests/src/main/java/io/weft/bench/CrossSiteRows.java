package io.weft.bench;

import io.weft.lab.Lab;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import io.weft.sites.LabNode;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Connecting between sites of the lab that are 40 ms apart, with the rendezvous midway. */
final class CrossSiteRows {
  private static final Duration ROUND_TRIP = Duration.ofMillis(40);
  private static final Duration SPLICE_LIMIT = Duration.ofSeconds(5);
  private static final int TRIES = 100;
  private static final List<SiteKind> SPLICING =
      List.of(SiteKind.FIREWALL, SiteKind.NAT, SiteKind.RESETTING_NAT, SiteKind.DOUBLE_NAT);

  record Pair(SiteKind west, SiteKind east) {
    @Override
    public String toString() {
      return words(west) + " and " + words(east);
    }

    private static String words(SiteKind kind) {
      return kind.name().toLowerCase(Locale.ROOT).replace('_', ' ').replace("nat", "NAT");
    }
  }

  private CrossSiteRows() {}

  /**
   * Returns the milliseconds from {@code connect} to the first echoed byte, between two processes
   * that have just started and joined. That very connection must settle on the driver. The next
   * connection is timed too, in round trips.
   */
  static Map<String, Double> firstByte(BenchEnvironment stage, SiteKind kind, String driver)
      throws IOException {
    String assembly = "mux/resume/tls/" + driver;
    try (Lab lab = stage.openLab(ROUND_TRIP.dividedBy(4))) {
      LabGrid grid = new LabGrid(lab);
      LabNode east = new LabNode(grid, lab.site("east", kind).host("node"));
      LabNode west = new LabNode(grid, lab.site("west", kind).host("node"));
      LabNode.Echo echo = west.echo(east);
      String settled = west.settled(east).assembly();
      if (!settled.equals(assembly)) {
        throw new IOException(
            "expected %s, but got %s and then settled on %s".formatted(assembly, echo, settled));
      }
      return Map.of(
          driver,
          echo.time().toNanos() / 1e6,
          driver + " next",
          (double) west.echo(east).time().toNanos() / ROUND_TRIP.toNanos());
    }
  }

  static List<Pair> splicingPairs() {
    List<Pair> pairs = new ArrayList<>();
    for (int i = 0; i < SPLICING.size(); i++) {
      for (SiteKind east : SPLICING.subList(i, SPLICING.size())) {
        pairs.add(new Pair(SPLICING.get(i), east));
      }
    }
    return pairs;
  }

  /** Returns for each pair the percentage of splices that worked in time, half from each end. */
  static Map<String, Double> splices(BenchEnvironment stage) throws IOException {
    int each = stage.quick() ? 1 : TRIES / 2;
    try (Lab lab = stage.openLab(ROUND_TRIP.dividedBy(4))) {
      LabGrid grid = new LabGrid(lab);
      Map<SiteKind, LabNode> wests = nodes(lab, grid, "west");
      Map<SiteKind, LabNode> easts = nodes(lab, grid, "east");
      Map<String, Double> figures = new HashMap<>();
      for (Pair pair : splicingPairs()) {
        LabNode west = Objects.requireNonNull(wests.get(pair.west));
        LabNode east = Objects.requireNonNull(easts.get(pair.east));
        int successes = splices(west, east, each) + splices(east, west, each);
        figures.put(pair.toString(), 100.0 * successes / (2 * each));
      }
      return figures;
    }
  }

  private static int splices(LabNode from, LabNode to, int count) throws IOException {
    int known = from.log().length();
    int successes = from.tries(to, "tls/splice", count, SPLICE_LIMIT);
    System.err.print(from.log().substring(known));
    return successes;
  }

  private static Map<SiteKind, LabNode> nodes(Lab lab, LabGrid grid, String side)
      throws IOException {
    Map<SiteKind, LabNode> nodes = new EnumMap<>(SiteKind.class);
    for (SiteKind kind : SPLICING) {
      nodes.put(kind, new LabNode(grid, lab.site(side + nodes.size(), kind).host("node")));
    }
    return nodes;
  }
}
