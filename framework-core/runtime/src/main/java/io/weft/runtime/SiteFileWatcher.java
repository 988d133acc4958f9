package io.weft.runtime;

import io.weft.ConfigException;
import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.SiteRules;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.negotiate.StackRegistry;
import io.weft.runtime.signal.SetupException;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import java.io.Closeable;
import java.time.Duration;
import java.util.Optional;

/** Reloads the site files when they change, and ends the stacks that the new rules forbid. */
final class SiteFileWatcher implements Closeable {
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(2);

  private final LocalNode local;
  private final StackRegistry stacks;
  private final PeriodicTask task = PeriodicTask.usingFiles(POLL_INTERVAL, this::poll);

  /** Whether the rules have changed since the last timed reload. Guarded by this. */
  private boolean changedBefore;

  SiteFileWatcher(LocalNode local, StackRegistry stacks) {
    this.local = local;
    this.stacks = stacks;
  }

  void start() {
    task.start();
  }

  private synchronized void poll() {
    boolean changed = local.rules().reload();
    // The second sweep finds a stack that the old rules had just admitted during the first.
    if (changed || changedBefore) {
      stacks.abortEach(this::whyEnded);
    }
    changedBefore = changed;
  }

  /** Implements {@link io.weft.Node#reloadSiteFiles}. */
  synchronized boolean reloadNow() throws ConfigException {
    if (local.rules().reload()) {
      stacks.abortEach(this::whyEnded);
      changedBefore = true;
    }
    return local.rules().settingsInForce();
  }

  private Optional<SetupException> whyEnded(StackNegotiation stack) {
    StackPolicy policy = local.policy();
    StackRequest request = stack.request;
    // A branch is named after the service of its first user, and may carry others.
    String service = stack.role.isBranch() ? null : request.service();
    Optional<String> closed = policy.whyClosed(new StackRequest(request.peer(), service));
    SiteRules.Admitted admitted = stack.admission();
    if (closed.isEmpty() && service != null && admitted != null) {
      closed = local.rules().whyRefused(admitted, service);
    }
    if (closed.isPresent()) {
      return Optional.of(new SetupException(SetupException.Kind.DENIED, closed.get()));
    }
    // A stream that moves has left its first path, or can. Each path is judged by itself.
    Optional<String> barred =
        stack.plan.moves()
            ? policy.whyForbidden(stack.fixedLayers())
            : policy.whyUnsafe(request, stack.whole);
    if (barred.isEmpty() && !stack.initiator && !stack.plan.moves()) {
      barred = local.whyPlainRefused(request, stack.whole);
    }
    return barred.map(why -> new SetupException(SetupException.Kind.ASSEMBLY, why));
  }

  @Override
  public void close() {
    task.cancelAndWait(Futures.STOP_TIMEOUT);
  }
}
