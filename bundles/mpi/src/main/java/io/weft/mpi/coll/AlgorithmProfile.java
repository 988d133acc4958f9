package io.weft.mpi.coll;

import io.weft.internal.text.Text;
import io.weft.mpi.coll.algorithms.BuiltInAlgorithms;
import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Offer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * What one process tells the others about its plug-ins and its tuning. Each rank has the profile of
 * every other, so they all come to the same choice without a further message.
 *
 * <p>As text it is a line with the revision of the built-in algorithms, and then lines of fields
 * that are separated by tabs. Lines of an unknown kind are skipped.
 *
 * @param rank the lowest rank with this profile
 */
record AlgorithmProfile(int rank, String revision, List<Plugin> plugins, List<TuningRule> tuning) {
  static final String REVISION = Integer.toString(BuiltInAlgorithms.REVISION);

  /** An algorithm, as far as another process knows it. Equal ones can work together. */
  record Plugin(String name, String fingerprint, List<String> collectives) {
    static Plugin of(Algorithm algorithm) {
      List<String> offers = new ArrayList<>();
      for (Offer offer : algorithm.offers()) {
        offers.add(
            List.of(
                    offer.collective(),
                    offer.score(),
                    offer.minBytes(),
                    offer.maxBytes(),
                    offer.minRanks(),
                    offer.maxRanks(),
                    new TreeSet<>(offer.needs()))
                .toString());
      }
      return new Plugin(
          algorithm.name(),
          algorithm.version() + "/" + Integer.toHexString(offers.hashCode()),
          algorithm.offers().stream().map(o -> o.collective().toString()).distinct().toList());
    }
  }

  /** Reads the profile of {@code rank}. An empty one has nothing but the built-in algorithms. */
  static AlgorithmProfile parse(String text, int rank) {
    String[] lines = text.split("\n", -1);
    List<Plugin> plugins = new ArrayList<>();
    List<TuningRule> tuning = new ArrayList<>();
    for (String line : lines) {
      String[] fields = line.split("\t", -1);
      if (fields.length >= 4 && fields[0].equals("plugin")) {
        plugins.add(new Plugin(fields[1], fields[2], List.of(fields[3].split(","))));
      } else if (fields.length >= 3 && fields[0].equals("tune")) {
        tuning.add(TuningRule.parse(fields[1] + " at rank " + rank, fields[2]));
      }
    }
    return new AlgorithmProfile(rank, text.isEmpty() ? REVISION : lines[0], plugins, tuning);
  }

  /** Reads each different one of those texts, in the order of the lowest rank that has it. */
  static List<AlgorithmProfile> distinct(List<String> byRank) {
    Map<String, AlgorithmProfile> profiles = new LinkedHashMap<>();
    for (int rank = 0; rank < byRank.size(); rank++) {
      if (!profiles.containsKey(byRank.get(rank))) {
        profiles.put(byRank.get(rank), parse(byRank.get(rank), rank));
      }
    }
    return List.copyOf(profiles.values());
  }

  String text() {
    StringBuilder text = new StringBuilder(revision);
    for (Plugin plugin : plugins) {
      text.append("\nplugin\t").append(plugin.name).append('\t').append(plugin.fingerprint);
      text.append('\t').append(String.join(",", plugin.collectives));
    }
    for (TuningRule rule : tuning) {
      text.append("\ntune\t").append(Text.printable(rule.origin()).replace('\t', ' '));
      text.append('\t').append(rule.text());
    }
    return text.toString();
  }
}
