package io.weft.runtime.select;

import io.weft.Explanation;
import io.weft.internal.lifecycle.Threads;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.signal.SetupException;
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

/**
 * Implements {@code explain}: opens every candidate and commits none, so the service sees no
 * connection.
 */
public final class StackExplainer {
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

  private final ConnectRequest connect;
  private final Map<Assembly, Explanation.Candidate> trials = new LinkedHashMap<>();
  private final Set<Assembly> alternatives = ConcurrentHashMap.newKeySet();

  public StackExplainer(ConnectRequest connect) {
    this.connect = connect;
  }

  /**
   * Tries the candidates and reports on each.
   *
   * @param bootstrap describes the way to the rendezvous
   * @param shared gives the stack of the shared link that a new connection would use, if one is
   *     open
   */
  public Explanation run(String bootstrap, Supplier<Optional<String>> shared) throws IOException {
    tryAll(connect.candidates());
    if (best().isEmpty()) {
      tryAll(connect.acceptable(List.copyOf(alternatives)));
    }
    Futures.await(connect.history().settled(), connect.deadline());
    StackRequest request = connect.request();
    StackPolicy policy = connect.local().policy();
    return new Report(
        request.peer().toString(),
        bootstrap,
        policy.describeRule(connect.peer().request(null)),
        connect.channel().currentStack().assembly(),
        connect.fixed()
            ? "request for " + connect.candidates().getFirst()
            : policy.describeRule(request),
        inUse(shared.get()).or(this::best),
        List.copyOf(trials.values()));
  }

  /**
   * A new connection on the same layers would share the link that is open, wherever that is now.
   */
  private Optional<String> inUse(Optional<String> shared) {
    Optional<Assembly> best = best().map(Assembly::parse);
    return connect.fixed()
        ? Optional.empty()
        : shared.filter(
            open -> best.isEmpty() || CandidateWaves.sameFilters(best.get(), Assembly.parse(open)));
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
        running.put(assembly, Futures.call("weft-explain", () -> attempt(assembly), _ -> {}));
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

  private Trial attempt(Assembly assembly) throws SetupException {
    Optional<String> leftOut = connect.whySkipped(assembly);
    if (leftOut.isPresent()) {
      return new Trial(assembly.toString(), false, Duration.ZERO, leftOut);
    }
    long start = System.nanoTime();
    Optional<String> failure = Optional.empty();
    try {
      StackNegotiation negotiation =
          connect.trial(
              assembly,
              Duration.ofNanos(connect.settleNanos(assembly) + RaceSchedule.STAGGER_NANOS));
      negotiation.open();
      negotiation.abort(new SetupException(SetupException.Kind.ASSEMBLY, "it was only a trial"));
      failure = connect.whyOutdated(assembly);
    } catch (IOException e) {
      SetupException refusal = SetupException.of(e);
      if (!refusal.concernsOneAssembly()) {
        throw refusal;
      }
      alternatives.addAll(refusal.alternatives);
      failure = Optional.of(refusal.reason());
    }
    return new Trial(
        assembly.toString(), true, Duration.ofNanos(System.nanoTime() - start), failure);
  }
}
