package io.weft.runtime;

import io.weft.Access;
import io.weft.NodeName;
import io.weft.internal.text.Text;
import io.weft.site.AccessControl;
import io.weft.site.Caller;
import io.weft.site.ComponentCatalog;
import io.weft.site.SiteConfig;
import io.weft.site.SiteFiles;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import java.io.Closeable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** The rules by which a node lives. They follow its files as those are edited. */
final class SiteRules {
  private static final Duration LOOK_EVERY = Duration.ofSeconds(2);

  private final SiteFiles files;
  private final NodeName self;
  private final ComponentCatalog catalog;
  private final AccessControl accessControl;
  private volatile SiteConfig site;
  private volatile StackPolicy policy;

  SiteRules(SiteFiles files, NodeName self, ComponentCatalog catalog, AccessControl accessControl) {
    this.accessControl = accessControl;
    this.files = files;
    this.self = self;
    this.catalog = catalog;
    site = files.site();
    policy = new StackPolicy(site, self, catalog);
  }

  SiteConfig site() {
    return site;
  }

  StackPolicy policy() {
    return policy;
  }

  Optional<String> whyRefused(String ownOwner, Caller caller, String service, Access access) {
    return accessControl.whyRefused(site, ownOwner, caller, service, access);
  }

  /** Watches the files until the result is closed, and ends the stacks that an edit rules out. */
  Closeable follow(Conversations conversations) {
    CountDownLatch stop = new CountDownLatch(1);
    Thread watcher = Background.start("site-files", () -> watch(conversations, stop));
    return () -> {
      stop.countDown();
      Background.awaitEnd(watcher);
    };
  }

  private void watch(Conversations conversations, CountDownLatch stop) {
    try {
      boolean changedBefore = false;
      while (!stop.await(LOOK_EVERY.toMillis(), TimeUnit.MILLISECONDS)) {
        boolean changed = reload();
        // The second sweep finds a stack that the old rules had just admitted during the first.
        if (changed || changedBefore) {
          conversations.abortEach(this::whyEnded);
        }
        changedBefore = changed;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean reload() {
    List<Path> reloaded = new ArrayList<>();
    try {
      reloaded.addAll(files.refresh(Log::warn));
    } catch (RuntimeException e) {
      Log.bug("cannot reload the site files", e);
    }
    if (!reloaded.isEmpty()) {
      site = files.site();
      policy = new StackPolicy(site, self, catalog);
      reloaded.forEach(file -> Log.info(Text.printable(self + " has reloaded " + file)));
    }
    return !reloaded.isEmpty();
  }

  private Optional<Refusal> whyEnded(Conversation stack) {
    StackRequest request = stack.request;
    // A branch bears the service of its first user, and may carry others.
    String service = stack.mount.isBranch() ? null : request.service();
    Optional<String> closed = policy.whyClosed(new StackRequest(request.peer(), service));
    Admission.Admitted admitted = stack.admitted;
    if (closed.isEmpty() && service != null && admitted != null) {
      closed = whyRefused(admitted.ownOwner(), admitted.caller(), service, admitted.access());
    }
    if (closed.isPresent()) {
      return Optional.of(new Refusal(Refusal.Kind.DENIED, closed.get()));
    }
    // A stream that moves has left its first path, or can. Each path is judged by itself.
    Optional<String> barred =
        stack.plan.moves()
            ? policy.whyForbidden(stack.lastingLayers())
            : policy.whyUnsafe(request, stack.whole);
    if (barred.isEmpty() && !stack.initiator && !stack.plan.moves()) {
      barred = stack.broker.whyPlainRefused(request, stack.whole);
    }
    return barred.map(why -> new Refusal(Refusal.Kind.ASSEMBLY, why));
  }
}
