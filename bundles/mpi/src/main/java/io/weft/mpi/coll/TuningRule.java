package io.weft.mpi.coll;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.mpi.spi.Collective;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One entry of {@code WEFT_COLL_TUNE} or of a site file, which sets an algorithm's score.
 *
 * @param origin where it was written
 * @param collectives empty for all
 */
record TuningRule(
    String origin,
    String text,
    Set<Collective> collectives,
    List<SizeRange> bytes,
    List<SizeRange> ranks,
    int score,
    String algorithm) {
  static final int INFINITE = Integer.MAX_VALUE;
  private static final String FORM =
      "[COLLECTIVES:][BYTES:][[RANKS]:][SCORE:]@ALGORITHM, as in allreduce:0-4k:[2-8]:inf:@ring";

  /** Reads entries that are separated by {@code #}. The algorithms' names are not checked. */
  static List<TuningRule> parseAll(String origin, String entries) throws ConfigException {
    List<TuningRule> all = new ArrayList<>();
    for (String entry : entries.split("#", -1)) {
      String text = entry.strip().replaceAll("\\s+", " ");
      try {
        if (!text.isEmpty()) {
          all.add(parse(origin, text));
        }
      } catch (IllegalArgumentException e) {
        throw new ConfigException(errorMessage(origin, text, Text.reason(e)), e);
      }
    }
    return all;
  }

  static TuningRule parse(String origin, String text) {
    Map<String, String> fields = new HashMap<>();
    for (String written : text.toLowerCase(Locale.ROOT).split(":", -1)) {
      String field = written.strip();
      String kind = kindOf(field);
      if (fields.put(kind, field) != null) {
        throw new IllegalArgumentException("it gives the " + kind + " twice: expected " + FORM);
      }
    }
    Set<Collective> collectives = EnumSet.noneOf(Collective.class);
    String names = fields.get("collectives");
    if (names != null) {
      items(names).forEach(name -> collectives.add(AlgorithmRegistry.collective(name)));
    }
    List<SizeRange> bytes = ranges(fields.getOrDefault("sizes", "0-inf"));
    List<SizeRange> ranks = ranges(fields.getOrDefault("ranks", "[0-inf]").replaceAll("^.|.$", ""));
    int score = score(fields.getOrDefault("score", "inf"));
    String algorithm = fields.get("algorithm");
    if (algorithm == null) {
      throw new IllegalArgumentException("it names no algorithm: expected " + FORM);
    }
    return new TuningRule(origin, text, collectives, bytes, ranks, score, algorithm.substring(1));
  }

  boolean applies(SelectionCriteria criteria) {
    return (collectives.isEmpty() || collectives.contains(criteria.collective()))
        && bytes.stream().anyMatch(range -> range.contains(criteria.bytes()))
        && ranks.stream().anyMatch(range -> range.contains(criteria.ranks()));
  }

  String errorMessage(String what) {
    return errorMessage(origin, text, what);
  }

  private static String errorMessage(String origin, String text, String what) {
    return Text.printable(origin + ": in \"" + text + "\": " + what);
  }

  private static String kindOf(String field) {
    if (field.startsWith("@")) {
      return "algorithm";
    } else if (field.startsWith("[") && field.endsWith("]")) {
      return "ranks";
    } else if (field.matches("inf|[0-9]+")) {
      return "score";
    } else if (field.matches("[0-9].*")) {
      return "sizes";
    } else if (field.matches("[a-z].*")) {
      return "collectives";
    }
    throw new IllegalArgumentException("bad field \"" + field + "\": expected " + FORM);
  }

  private static int score(String text) {
    if (text.equals("inf")) {
      return INFINITE;
    }
    if (text.length() > 9) {
      throw new IllegalArgumentException("bad score " + text + ": expected up to 9 digits, or inf");
    }
    return Integer.parseInt(text);
  }

  private static List<SizeRange> ranges(String text) {
    return items(text).map(SizeRange::parse).toList();
  }

  private static Stream<String> items(String text) {
    return Arrays.stream(text.split(",", -1)).map(String::strip);
  }
}
