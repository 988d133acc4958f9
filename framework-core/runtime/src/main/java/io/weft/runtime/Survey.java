package io.weft.runtime;

import io.weft.Explanation;
import io.weft.internal.lifecycle.Threads;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Opens every candidate for a service and uses none, so the service sees no connection. */
final class Survey {
  private record Trial(String assembly, boolean tried, Duration time, Optional<String> failure)
      implements Explanation.Candidate {}

  private record Report(
      String peer,
      String bootstrap,
      String controlRule,
      String controlAssembly,
      String rule,
      Optional<String> assembly,
      List<Explanation.Candidate> candidates)
      implements Explanation {}

  private final Errand errand;
  private final Map<Assembly, Explanation.Candidate> trials = new LinkedHashMap<>();
  private final Set<Assembly> wishes = ConcurrentHashMap.newKeySet();

  private Survey(Errand errand) {
    this.errand = errand;
  }

  /**
   * Tries the candidates and reports on each.
   *
   * @param bootstrap describes the way to the rendezvous
   * @param shared gives the stack of the shared link that a new connection would use, if one is
   *     open
   */
  static Explanation run(Errand errand, String bootstrap, Supplier<Optional<String>> shared)
      throws IOException {
    return new Survey(errand).run(bootstrap, shared);
  }

  private Explanation run(String bootstrap, Supplier<Optional<String>> shared) throws IOException {
    tryAll(errand.listed());
    if (best().isEmpty()) {
      tryAll(errand.acceptable(List.copyOf(wishes)));
    }
    Background.await(errand.memory().settled(), errand.deadline());
    StackRequest request = errand.request();
    StackPolicy policy = errand.local().policy();
    return new Report(
        request.peer().toString(),
        bootstrap,
        policy.describeRule(errand.peer().request(null)),
        errand.carrier().route().assembly(),
        errand.fixed() ? "request for " + errand.listed().getFirst() : policy.describeRule(request),
        inUse(shared.get()).or(this::best),
        List.copyOf(trials.values()));
  }

  /**
   * A new connection on the same layers would share the link that is open, wherever that is now.
   */
  private Optional<String> inUse(Optional<String> shared) {
    Optional<Assembly> best = best().map(Assembly::parse);
    return errand.fixed()
        ? Optional.empty()
        : shared.filter(open -> best.isEmpty() || Lineup.alike(best.get(), Assembly.parse(open)));
  }

  private Optional<String> best() {
    return trials.values().stream()
        .filter(trial -> trial.failure().isEmpty())
        .map(Explanation.Candidate::assembly)
        .findFirst();
  }

  private void tryAll(List<Assembly> assemblies) throws IOException {
    Map<Assembly, CompletableFuture<Trial>> running = new LinkedHashMap<>();
    for (Assembly assembly : assemblies) {
      if (!trials.containsKey(assembly)) {
        running.put(assembly, Background.call("weft-survey", () -> attempt(assembly), _ -> {}));
      }
    }
    try {
      for (var trial : running.entrySet()) {
        trials.put(trial.getKey(), trial.getValue().get());
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
    } finally {
      running.values().forEach(trial -> trial.cancel(true));
    }
  }

  private Trial attempt(Assembly assembly) throws Refusal {
    Optional<String> leftOut = errand.whyLeftOut(assembly);
    if (leftOut.isPresent()) {
      return new Trial(assembly.toString(), false, Duration.ZERO, leftOut);
    }
    long start = System.nanoTime();
    Optional<String> failure = Optional.empty();
    try {
      Conversation conversation =
          errand.trial(
              assembly, Duration.ofNanos(errand.settleNanos(assembly) + Race.STAGGER_NANOS));
      conversation.open();
      conversation.abort(new Refusal(Refusal.Kind.ASSEMBLY, "it was only a trial"));
      failure = errand.whyOutdated(assembly);
    } catch (IOException e) {
      Refusal refusal = Refusal.of(e);
      if (!refusal.spareOthers()) {
        throw refusal;
      }
      wishes.addAll(refusal.alternatives);
      failure = Optional.of(refusal.reason());
    }
    return new Trial(
        assembly.toString(), true, Duration.ofNanos(System.nanoTime() - start), failure);
  }
}
