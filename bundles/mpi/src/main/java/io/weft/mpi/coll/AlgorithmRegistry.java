package io.weft.mpi.coll;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.ConfigException;
import io.weft.NodeConfig;
import io.weft.internal.text.Spelling;
import io.weft.internal.text.Text;
import io.weft.mpi.coll.algorithms.BuiltInAlgorithms;
import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Collective;
import io.weft.site.CollectiveTuning;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The collective algorithms that one process has, and its tuning rules. It is immutable. */
public final class AlgorithmRegistry {
  /** The variable that sets scores. */
  public static final String VARIABLE = "WEFT_COLL_TUNE";

  private static final int MAX_PROFILE_BYTES = 8192;

  private final List<Algorithm> builtIn = BuiltInAlgorithms.all();
  private final Map<String, Algorithm> plugins = new TreeMap<>();
  private final List<String> problems = new ArrayList<>();
  private final AlgorithmProfile profile;

  AlgorithmRegistry(List<Algorithm> services, List<TuningRule> tuning) {
    for (Algorithm service : services) {
      try {
        PluginAlgorithm plugin = PluginAlgorithm.of(service);
        if (all().anyMatch(other -> other.name().equals(plugin.name()))) {
          throw new IllegalArgumentException("another one is already called " + plugin.name());
        }
        plugins.put(plugin.name(), plugin);
      } catch (RuntimeException | LinkageError e) {
        problems.add(
            Text.printable(
                "the algorithm "
                    + service.getClass().getName()
                    + " is not used: "
                    + Text.reason(e)));
      }
    }
    profile =
        new AlgorithmProfile(
            0,
            AlgorithmProfile.REVISION,
            plugins.values().stream().map(AlgorithmProfile.Plugin::of).toList(),
            tuning);
  }

  /**
   * Finds the plug-ins, and reads the site file's tuning and then the variable's. A node with those
   * options must be open for as long as the result is used, since it keeps the plug-ins running.
   *
   * @throws ConfigException if an entry is malformed. Names of algorithms are checked later.
   */
  public static AlgorithmRegistry load(NodeConfig config) throws IOException {
    Launcher launcher =
        ServiceLoader.load(Launcher.class, AlgorithmRegistry.class.getClassLoader())
            .iterator()
            .next();
    try (Launcher.Lease lease = launcher.launch(config.plugins())) {
      return load(lease, config.siteFile(), config.environment());
    }
  }

  /** Does the same in a framework that the caller holds. */
  public static AlgorithmRegistry load(
      Launcher.Lease lease, Optional<Path> siteFile, Map<String, String> environment)
      throws ConfigException {
    List<TuningRule> tuning = new ArrayList<>();
    if (siteFile.isPresent()) {
      for (CollectiveTuning written : CollectiveTuning.read(siteFile.get(), environment)) {
        tuning.addAll(TuningRule.parseAll(written.origin(), written.entries()));
      }
    }
    tuning.addAll(TuningRule.parseAll(VARIABLE, environment.getOrDefault(VARIABLE, "")));
    AlgorithmRegistry algorithms = new AlgorithmRegistry(lease.services(Algorithm.class), tuning);
    int bytes = algorithms.profile().getBytes(UTF_8).length;
    if (bytes > MAX_PROFILE_BYTES) {
      throw new ConfigException(
          "the tuning and the plug-ins of collectives take %s bytes to describe, and the limit is %s"
              .formatted(bytes, MAX_PROFILE_BYTES));
    }
    return algorithms;
  }

  /**
   * Returns the collective of that name.
   *
   * @throws IllegalArgumentException with the valid names
   */
  public static Collective collective(String name) {
    List<String> names = Arrays.stream(Collective.values()).map(Collective::toString).toList();
    if (!names.contains(name)) {
      throw new IllegalArgumentException("unknown collective " + among(name, names));
    }
    return Collective.valueOf(name.toUpperCase(Locale.ROOT));
  }

  /** Returns what every other process of a communicator must know of this one. */
  public String profile() {
    return profile.text();
  }

  /** Returns one line for each plug-in's algorithm that was refused. */
  public List<String> problems() {
    return List.copyOf(problems);
  }

  /**
   * Returns the choices of a job in which every process is like this one.
   *
   * @throws ConfigException if the tuning names an algorithm that is not here
   */
  public AlgorithmSelector localSelector() throws ConfigException {
    checkNames(List.of(profile));
    return new AlgorithmSelector(all().toList(), profile.tuning());
  }

  /**
   * Checks the tuning of a whole job. Every rank comes to the same result.
   *
   * @param profiles the profile of each rank
   * @return warnings about plug-ins that will not be used
   * @throws ConfigException if an entry names an algorithm that no rank has for its collectives
   */
  public List<String> check(List<String> profiles) throws ConfigException {
    List<AlgorithmProfile> distinct = AlgorithmProfile.distinct(profiles);
    checkNames(distinct);
    Map<String, String> warnings = new TreeMap<>();
    for (AlgorithmProfile.Plugin plugin :
        distinct.stream().flatMap(p -> p.plugins().stream()).toList()) {
      for (AlgorithmProfile other : distinct) {
        if (!other.plugins().contains(plugin)) {
          warnings.putIfAbsent(
              plugin.name(),
              "the algorithm %s serves only communicators whose ranks all have the same version of it, and rank %s has not"
                  .formatted(Text.printable(plugin.name()), other.rank()));
        }
      }
    }
    return List.copyOf(warnings.values());
  }

  /**
   * Returns the choices of a communicator, which are the same at all its ranks: the algorithms that
   * all have, with the tuning of all. Where entries disagree, the lowest rank's win.
   *
   * @param profiles the profile of each rank
   */
  AlgorithmSelector among(List<String> profiles) {
    List<AlgorithmProfile> distinct = AlgorithmProfile.distinct(profiles);
    List<TuningRule> tuning = new ArrayList<>();
    List<AlgorithmProfile.Plugin> common = new ArrayList<>(profile.plugins());
    for (AlgorithmProfile other : distinct.reversed()) {
      if (!other.revision().equals(AlgorithmProfile.REVISION)) {
        throw new IllegalArgumentException(
            "the ranks run versions of Weft whose collectives differ (revisions %s and %s): upgrade the older"
                .formatted(AlgorithmProfile.REVISION, Text.printable(other.revision())));
      }
      common.retainAll(other.plugins());
      tuning.addAll(other.tuning());
    }
    List<Algorithm> usable = new ArrayList<>(builtIn);
    common.forEach(plugin -> usable.add(requireNonNull(plugins.get(plugin.name()))));
    return new AlgorithmSelector(usable, tuning);
  }

  private Stream<Algorithm> all() {
    return Stream.concat(builtIn.stream(), plugins.values().stream());
  }

  private void checkNames(List<AlgorithmProfile> profiles) throws ConfigException {
    List<TuningRule> tuning = profiles.stream().flatMap(each -> each.tuning().stream()).toList();
    if (tuning.isEmpty()) {
      return;
    }
    List<AlgorithmProfile.Plugin> known =
        new ArrayList<>(builtIn.stream().map(AlgorithmProfile.Plugin::of).toList());
    profiles.forEach(each -> known.addAll(each.plugins()));
    for (TuningRule rule : tuning) {
      checkName(rule, "", known);
      for (Collective collective : rule.collectives()) {
        String name = collective.toString();
        checkName(
            rule,
            name + " has ",
            known.stream().filter(a -> a.collectives().contains(name)).toList());
      }
    }
  }

  private void checkName(TuningRule rule, String subject, List<AlgorithmProfile.Plugin> valid)
      throws ConfigException {
    List<String> names =
        valid.stream().map(AlgorithmProfile.Plugin::name).distinct().sorted().toList();
    if (!names.contains(rule.algorithm())) {
      String what = subject.isEmpty() ? "unknown algorithm " : subject + "no algorithm ";
      List<String> lines = new ArrayList<>(problems);
      lines.addFirst(rule.errorMessage(what + among(rule.algorithm(), names)));
      throw new ConfigException(String.join("\n", lines));
    }
  }

  private static String among(String given, List<String> valid) {
    String hint =
        Spelling.nearest(given, valid).map(" (did you mean \"%s\"?)"::formatted).orElse("");
    return "\"%s\"%s; valid values: %s".formatted(given, hint, String.join(", ", valid));
  }
}
