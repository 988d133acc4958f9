package io.weft.runtime;

import io.weft.internal.lifecycle.Resources;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.trust.Credential;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of one stack, from the proposal until its link is closed: the layers' mail, and who has
 * to close what if it fails. Nothing is sent or closed under its lock.
 */
final class Conversation {

  final long id;
  final boolean initiator;
  final StackRequest request;
  final Mount mount;
  final Plan plan;

  /** The plan's assembly, under the layers of the mount. */
  final Assembly whole;

  /** The channel that the stack is negotiated on. Later talk may use its successor. */
  final Carrier carrier;

  final Deadline deadline;

  /** Whether the user gave the assembly, which then never changes. */
  final boolean fixed;

  final Route route;

  /** Completes with the reason when the stack has failed or been closed. */
  final CompletableFuture<Refusal> ended = new CompletableFuture<>();

  /** When to close a trunk that no connection uses. */
  private volatile Deadline unusedUntil = Deadline.NONE;

  /** How long a layer that moves waits for a new path. Zero if there is no such layer. */
  private volatile Duration patience = Duration.ZERO;

  /** On what grounds a service took it, if it is an accepted connection. */
  private volatile SiteRules.@Nullable Admitted admitted;

  private final NegotiationContext context;
  private final Consumer<Conversation> onEnd;
  private final Correspondence mail = new Correspondence();
  private final Branches branches = new Branches();
  private final Mailbox<Signal.Ready> ready = new Mailbox<>();

  private final AtomicBoolean proposed;

  // Guarded by this.

  private @Nullable Thread opener;
  private @Nullable Layer built;
  private @Nullable BlockingLink committed;
  private @Nullable Delivery delivery;
  private @Nullable Refusal failure;

  Conversation(
      long id,
      boolean initiator,
      StackRequest request,
      Mount mount,
      Plan plan,
      boolean fixed,
      Carrier carrier,
      Deadline deadline,
      NegotiationContext context,
      Consumer<Conversation> onEnd) {
    this.id = id;
    this.initiator = initiator;
    this.request = request;
    this.mount = mount;
    this.plan = plan;
    this.whole = mount.over(plan.assembly());
    this.fixed = fixed;
    this.route = new Route(whole.toString());
    this.context = context;
    this.onEnd = onEnd;
    this.carrier = carrier;
    this.deadline = deadline;
    this.proposed = new AtomicBoolean(!initiator);
  }

  /** Returns whether it opens without waiting for the network. */
  boolean prompt() {
    return plan.prompt() && !mount.isPath();
  }

  /** Returns the layers of the whole assembly that stay when the path changes. */
  List<Assembly.Layer> lastingLayers() {
    return whole.layers().subList(0, mount.above().size() + plan.providers().size());
  }

  /** Sends the proposal now, and not when it opens. */
  void announce() throws Refusal {
    try {
      propose(null);
    } catch (IOException e) {
      throw fail(Refusal.of(e));
    }
  }

  /**
   * Opens the layers on this thread, and then sends or awaits {@link Signal.Ready}. Unless it is
   * prompt, the thread must be the runtime's own, since {@link #fail} interrupts it.
   */
  void open() throws Refusal {
    try {
      if (!prompt()) {
        enter();
        propose(null);
      }
      keep(proved(Layer.open(this, context, 0, "", deadline)));
      if (!initiator) {
        carrier.send(new Signal.Ready(id));
        return;
      }
      propose(null);
      if (ready.take(deadline) == null) {
        throw silence();
      }
      if (!mount.isBranch()) {
        awaitFirstPaths();
      }
    } catch (IOException e) {
      throw abort(Refusal.of(e));
    }
  }

  private Layer proved(Layer top) throws IOException {
    try {
      if (mount.isPath() || controlsWideArea()) {
        PathProof.run(top.link(), deadline);
      }
      return top;
    } catch (IOException e) {
      top.close();
      throw e;
    }
  }

  /** Such a channel finds the paths of streams, so it must not stall where they do. */
  private boolean controlsWideArea() {
    return request.service() == null
        && !plan.prompt()
        && context.peer().location().presumedWideArea();
  }

  private void awaitFirstPaths() throws IOException {
    for (CompletableFuture<?> path : branches.firstPaths()) {
      if (!Background.await(CompletableFuture.anyOf(path, ended), deadline)) {
        throw new SocketTimeoutException("no path opened in time");
      }
      synchronized (this) {
        checkAlive();
      }
    }
  }

  private synchronized void enter() throws Refusal {
    checkAlive();
    opener = Thread.currentThread();
  }

  private void keep(Layer top) throws Refusal {
    Refusal late;
    synchronized (this) {
      opener = null;
      late = failure;
      built = late == null ? top : null;
    }
    if (late != null) {
      top.close();
      throw late;
    }
  }

  /** Sends the proposal if it has not gone yet, and tells whether it went now. */
  private boolean propose(Signal.@Nullable Talk first) throws IOException {
    if (proposed.get() || proposed.getAndSet(true)) {
      return false;
    }
    carrier.send(
        new Signal.Propose(
            id,
            request.service(),
            whole.toString(),
            mount.above().size(),
            mount.wireParent(),
            mount instanceof Mount.Path path ? path.layerId() : "",
            plan.wireVersions(),
            first));
    return true;
  }

  void peerIsReady(Signal.Ready signal) {
    if (ready.size() == 0) {
      ready.offer(signal);
    }
  }

  /** Makes the opened stack the winner, and hands it over. */
  BlockingLink commit(String label) throws Refusal {
    Layer top;
    BlockingLink link;

    synchronized (this) {
      checkAlive();
      top = built;
      if (top == null) {
        throw new Refusal(Refusal.Kind.ASSEMBLY, "the stack was chosen before it was ready");
      }
      if (isConnection() && context.purpose() instanceof NegotiationContext.Data data) {
        link =
            new BlockingLink(
                context
                    .audit()
                    .opened(context.peer(), request.service(), initiator, route, top.link()),
                label);
        Deliveries all = data.deliveries();
        Acknowledger acknowledger =
            new Acknowledger(
                id,
                initiator,
                link,
                top.link().confirmsReads(),
                data.control(),
                peerCredential(),
                all.readAheadMemory());
        delivery = new Delivery(acknowledger, all, context.local().clock(), label, patience);
      } else {
        link = new BlockingLink(top.link(), label);
      }
      built = null;
      committed = link;
    }
    Background.whenDone(
        link.released(),
        () -> {
          fail(new Refusal(Refusal.Kind.ASSEMBLY, "the connection is closed"));
          top.releaseResources();
        });
    if (initiator) {
      try {
        carrier.send(new Signal.Commit(id));
      } catch (IOException e) {
        throw fail(Refusal.of(e));
      }
    }
    return link;
  }

  /** Commits this stack as the slot's next path, or aborts it if the path in use is as good. */
  boolean offerAsPath(PathSlot slot, List<Assembly> ranking) throws Refusal {
    boolean taken =
        slot.offer(id, plan, whole, ranking, () -> commit("the path to " + request.peer()).lend());
    if (!taken) {
      abort(new Refusal(Refusal.Kind.ASSEMBLY, "the path in use is as good"));
    }
    return taken;
  }

  /** Returns the slot of a layer that moves. Its first path may come before the layer has asked. */
  PathSlot pathSlot(String layerId) throws Refusal {
    return branches.slot(layerId, route, context.local().clock());
  }

  Branches branches() {
    return branches;
  }

  /** Takes on the paths and the path timeout of the shared link that now carries this stack. */
  void runOver(Conversation shared) {
    patience = shared.patience;
    route.follow(shared.route);
    shared.branches.firstPaths().forEach(branches::expect);
  }

  Duration pathTimeout() {
    return patience;
  }

  void setPathTimeout(Duration timeout) {
    patience = timeout;
  }

  void setIdleDeadline(Deadline deadline) {
    unusedUntil = deadline;
  }

  boolean idleTimeoutExpired() {
    return unusedUntil.expired();
  }

  void recordAdmission(SiteRules.Admitted facts) {
    admitted = facts;
  }

  SiteRules.@Nullable Admitted admission() {
    return admitted;
  }

  Credential peerCredential() {
    return context.peer().credential();
  }

  Optional<Refusal> whyTicketEnded() {
    return context.peer().credentials().whyEnded();
  }

  /**
   * Returns whether the stack is an application's connection, not a control channel or a branch.
   */
  boolean isConnection() {
    return request.service() != null && !mount.isBranch();
  }

  /** Returns what ends the stack, once it has won, if it is a connection. */
  synchronized Optional<Delivery> delivery() {
    return Optional.ofNullable(delivery);
  }

  boolean uses(Provider provider) {
    return plan.providers().contains(provider)
        || mount.above().stream().anyMatch(layer -> layer.component().equals(provider.name()));
  }

  /** Returns the link, once the stack has won. */
  synchronized Optional<BlockingLink> link() {
    return Optional.ofNullable(committed);
  }

  /** Fails, and tells the other end unless it is the one that knew first. */
  Refusal abort(Refusal reason) {
    boolean news;
    synchronized (this) {
      news = failure == null && proposed.get();
    }
    // The reason is set here, and sent there, before either end can see the stack break.
    link().ifPresent(link -> link.setFailureReason(reason.reason()));
    if (news) {
      carrier.trySend(new Signal.Abort(id, initiator, reason));
    }
    return fail(reason);
  }

  /** Ends the conversation and closes its stack. Returns the reason that came first. */
  Refusal fail(Refusal reason) {
    Layer unused;
    BlockingLink link;
    synchronized (this) {
      if (failure != null) {
        return failure;
      }
      failure = reason;
      unused = built;
      built = null;
      link = committed;
      ready.close(() -> reason);
      mail.fail(reason);
      if (opener != null && !opener.equals(Thread.currentThread())) {
        opener.interrupt();
      }
    }
    delivery().ifPresent(ending -> ending.end(reason.reason()));
    onEnd.accept(this);
    Resources.closeQuietly(unused);
    if (link != null) {
      link.abort(reason.reason());
    }
    branches.end(reason.reason());
    ended.complete(reason);
    return reason;
  }

  void send(String path, byte[] body) throws IOException {
    synchronized (this) {
      checkAlive();
    }
    Signal.Talk talk = new Signal.Talk(id, initiator, path, body);
    if (!propose(talk)) {
      (link().isPresent() && context.purpose() instanceof NegotiationContext.Data data
              ? data.control().carrier()
              : carrier)
          .send(talk);
    }
  }

  byte[] receive(String path, Deadline until) throws IOException {
    propose(null);
    Mailbox<byte[]> mailbox = mail.mailbox(path);
    if (!initiator && mailbox.size() == 0 && prompt() && link().isEmpty()) {
      throw new IOException("it declares PROMPT, and waits for a message that has not come");
    }
    byte[] body = mailbox.take(until);
    if (body == null) {
      throw silence();
    }

    return body;
  }

  void deliver(Signal.Talk talk) {
    try {
      mail.deliver(talk.path(), talk.body());
    } catch (IOException e) {
      abort(Refusal.of(e));
    }
  }

  void closeLayer(String path) {
    mail.close(path);
  }

  byte[] secret(String path, String label) {
    return carrier.keys().secret(id, initiator, path, label);
  }

  private void checkAlive() throws Refusal {
    if (failure != null) {
      throw failure;
    }
  }

  private SocketTimeoutException silence() {
    return new SocketTimeoutException(request.peer() + " did not answer in time");
  }
}
