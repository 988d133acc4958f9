package io.weft.runtime.negotiate;

import io.weft.EarlyConnection.Answer;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import io.weft.runtime.concurrent.CloseableQueue;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.delivery.Acknowledger;
import io.weft.runtime.delivery.DeliveryTracker;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.SiteRules;
import io.weft.runtime.local.StackPlan;
import io.weft.runtime.peer.PeerLocation;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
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
 * One end of one stack, from its proposal until its link is closed. It opens the layers, carries
 * their set-up messages, commits or aborts the stack, and closes it on failure. Nothing is sent or
 * closed under its lock.
 */
public final class StackNegotiation {
  public final long id;
  public final boolean initiator;
  public final StackRequest request;
  public final StackRole role;
  public final StackPlan plan;

  /** The plan's assembly, under the layers of the role. */
  public final Assembly whole;

  /** The channel that the stack is negotiated on. Later messages may use its replacement. */
  public final SignalChannel channel;

  public final StackPaths paths = new StackPaths();
  final LayerMessages messages = new LayerMessages();
  final NegotiationContext context;
  final Deadline deadline;

  /** Whether the user gave the assembly, which then never changes. */
  public final boolean fixed;

  public final CurrentStack currentStack;

  /** Completes with the reason when the stack has failed or been closed. */
  public final CompletableFuture<SetupException> ended = new CompletableFuture<>();

  /** When to close a shared link that no connection uses. */
  volatile Deadline idleDeadline = Deadline.NONE;

  /** How long a layer that moves waits for a new path. Zero if there is no such layer. */
  private volatile Duration pathTimeout = Duration.ZERO;

  /** The facts on which a service admitted this connection, at the acceptor. */
  private volatile SiteRules.@Nullable Admitted admitted;

  /** Travels with the commit, or in band with the proposal. */
  private volatile int sourcePort;

  /** The {@link #channel}, if that is a shared link. */
  private final @Nullable SharedLinkChannel inBand;

  /** The control channel. A blocking connect in band also fails with it. */
  private final SignalChannel control;

  /** The acceptor's answer. A refusal shows here only if it came in band. */
  private final CompletableFuture<Answer> answer = new CompletableFuture<>();

  /** The reason for a refusal in band. It is set before the answer. */
  private volatile @Nullable SetupException refusal;

  private volatile boolean early;

  private volatile @Nullable SharedLink sharedLink;

  private final Consumer<StackNegotiation> onEnd;

  private final CloseableQueue<Signal.Ready> ready = new CloseableQueue<>();

  private final AtomicBoolean proposed;

  // Guarded by this.
  private @Nullable Thread opener;
  private @Nullable LayerSetup built;
  private @Nullable BlockingLink committed;
  private @Nullable DeliveryTracker delivery;
  private @Nullable SetupException failure;

  StackNegotiation(
      long id,
      boolean initiator,
      StackRequest request,
      StackRole role,
      StackPlan plan,
      boolean fixed,
      SignalChannel channel,
      Deadline deadline,
      NegotiationContext context,
      Consumer<StackNegotiation> onEnd) {
    this.id = id;
    this.initiator = initiator;
    this.request = request;
    this.role = role;
    this.plan = plan;
    this.whole = role.over(plan.assembly());
    this.fixed = fixed;
    this.currentStack = new CurrentStack(whole.toString());
    this.context = context;
    this.onEnd = onEnd;
    this.channel = channel;
    this.inBand = channel instanceof SharedLinkChannel signals ? signals : null;
    this.control = inBand == null ? channel : inBand.control();
    this.deadline = deadline;
    this.proposed = new AtomicBoolean(!initiator);
  }

  /** Returns whether it opens without waiting for the network. */
  public boolean isPrompt() {
    return inBand != null || (plan.isPrompt() && !role.isPath());
  }

  /** Returns the shared link on which it is negotiated, or that it has joined. */
  public @Nullable SharedLink sharedLink() {
    return inBand != null ? inBand.sharedLink : sharedLink;
  }

  /** Returns whether it is not committed yet, or still needs the answer to a proposal in band. */
  boolean isOpening() {
    return link().isEmpty() || (inBand != null && answer() == Answer.PENDING);
  }

  /** Returns whether its answer cannot come, since signals are ignored on an unencrypted path. */
  boolean hasLostItsChannel() {
    return initiator && inBand != null && answer() == Answer.PENDING && !inBand.isPrivate();
  }

  boolean isOpeningOn(SignalChannel candidate) {
    return control.equals(candidate) && isOpening();
  }

  /** Returns whether the application has, or is about to get, the connection. */
  boolean isHandedOver() {
    return early || !isOpening();
  }

  public void handOverEarly() {
    early = true;
  }

  /** Returns whether the application gets the connection before the answer. */
  public boolean isEarly() {
    return early;
  }

  /** Runs an action if the acceptor refuses in band. */
  public void onRefusal(Consumer<SetupException> action) {
    onAnswer(Answer.REFUSED, () -> Optional.ofNullable(refusal).ifPresent(action));
  }

  public void onAcceptance(Runnable action) {
    onAnswer(Answer.ACCEPTED, action);
  }

  private void onAnswer(Answer awaited, Runnable action) {
    Futures.whenDone(
        answer,
        () -> {
          if (answer() == awaited) {
            action.run();
          }
        });
  }

  public Answer answer() {
    return answer.getNow(Answer.PENDING);
  }

  /** Returns the layers of the whole assembly that stay when the path changes. */
  public List<Assembly.Layer> fixedLayers() {
    return whole.layers().subList(0, role.above().size() + plan.components().size());
  }

  /** Sends the proposal now, and not when it opens. */
  public void sendProposal() throws SetupException {
    try {
      propose(null);
    } catch (IOException e) {
      throw fail(SetupException.of(e));
    }
  }

  /**
   * Opens the layers on this thread, and then sends or awaits {@link Signal.Ready}. Unless it is
   * prompt, the thread must be the runtime's own, since {@link #fail} interrupts it. In band, the
   * initiator commits first and then calls {@link #awaitAnswer}.
   */
  public void open() throws SetupException {
    try {
      if (!isPrompt()) {
        beginOpening();
        propose(null);
      }
      finishOpening(probeMtu(LayerSetup.open(this, 0, "", deadline)));
      if (!initiator) {
        if (!answer.complete(Answer.ACCEPTED)) {
          throw new IOException("it was refused while it opened");
        }
        channel.send(new Signal.Ready(id));
        return;
      }
      propose(null);
      if (inBand == null) {
        awaitAnswer();
        if (!role.isBranch()) {
          awaitFirstPaths();
        }
      }
    } catch (IOException e) {
      throw abort(SetupException.of(e));
    }
  }

  /** Waits until the acceptor is ready. */
  public void awaitAnswer() throws IOException {
    if (ready.take(deadline) == null) {
      throw timeoutError();
    }
  }

  private LayerSetup probeMtu(LayerSetup top) throws IOException {
    try {
      if (role.isPath() || controlsWideArea()) {
        PathMtuProbe.run(top.link(), initiator, deadline);
      }
      return top;
    } catch (IOException e) {
      top.close();
      throw e;
    }
  }

  /** A wide-area control channel is needed to repair paths, so it must not stall where they do. */
  private boolean controlsWideArea() {
    return request.service() == null
        && !plan.isPrompt()
        && context.peer().location().presumedWideArea();
  }

  private void awaitFirstPaths() throws IOException {
    for (CompletableFuture<?> path : paths.firstPaths()) {
      if (!Futures.await(CompletableFuture.anyOf(path, ended), deadline)) {
        throw new SocketTimeoutException("no path opened in time");
      }
      synchronized (this) {
        checkAlive();
      }
    }
  }

  private synchronized void beginOpening() throws SetupException {
    checkAlive();
    opener = Thread.currentThread();
  }

  private void finishOpening(LayerSetup top) throws SetupException {
    SetupException late;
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

  /** Sends the proposal if it has not gone yet, and returns whether it went now. */
  private boolean propose(Signal.@Nullable LayerMessage first) throws IOException {
    if (proposed.get() || proposed.getAndSet(true)) {
      return false;
    }
    channel.send(
        new Signal.Propose(
            id,
            request.service(),
            whole.toString(),
            role.above().size(),
            role.wireParent(),
            role instanceof StackRole.Path path ? path.layerId() : "",
            plan.wireVersions(),
            first,
            sourcePort));
    return true;
  }

  void peerIsReady(Signal.Ready signal) {
    if (answer.complete(Answer.ACCEPTED)) {
      ready.offer(signal);
    }
  }

  /**
   * Takes an abort that came in band. The thread that reads the shared link may be inside a call on
   * this very connection, so another closes it.
   */
  void peerAbortedInBand(SetupException reason) {
    refusal = reason;
    answer.complete(Answer.REFUSED);
    link().ifPresent(link -> link.setFailureReason(reason.reason()));
    ready.close(() -> reason);
    Threads.startVirtual("weft-abort", () -> fail(reason));
  }

  /** Makes the opened stack the winner, and returns its link. The initiator tells the acceptor. */
  public BlockingLink commit(String label) throws SetupException {
    LayerSetup top;
    BlockingLink link;
    synchronized (this) {
      checkAlive();
      top = built;
      if (top == null) {
        throw new SetupException(Kind.ASSEMBLY, "the stack was chosen before it was ready");
      }
      if (isConnection() && context.purpose() instanceof NegotiationContext.Data data) {
        link = new BlockingLink(audited(top.link()), label);
        delivery = track(link, label, top.link().confirmsReads(), data);
      } else {
        link = new BlockingLink(top.link(), label);
      }
      built = null;
      committed = link;
    }
    Futures.whenDone(
        link.released(),
        () -> {
          fail(new SetupException(Kind.ASSEMBLY, "the connection is closed"));
          top.releaseResources();
        });
    if (initiator && inBand == null) {
      try {
        channel.send(new Signal.Commit(id, sourcePort));
      } catch (IOException e) {
        throw fail(SetupException.of(e));
      }
    }
    return link;
  }

  private Link audited(Link top) {
    return context
        .audit()
        .opened(context.peer(), request.service(), initiator, currentStack, top, answer);
  }

  private DeliveryTracker track(
      BlockingLink link, String label, boolean confirmsReads, NegotiationContext.Data data) {
    FairShare memory = data.deliveries().readAheadMemory;
    var acks =
        new Acknowledger(
            id, initiator, link, confirmsReads, data.control(), inBand, peerCredential(), memory);
    return new DeliveryTracker(
        acks, data.deliveries(), context.local().clock(), label, pathTimeout);
  }

  /** Commits this stack as the slot's next path, or aborts it if the path in use is as good. */
  public boolean offerAsPath(PathSlot slot, List<Assembly> ranking) throws SetupException {
    boolean taken =
        slot.offer(id, plan, whole, ranking, () -> commit("the path to " + request.peer()).lend());
    if (!taken) {
      abort(new SetupException(Kind.ASSEMBLY, "the path in use is as good"));
    }
    return taken;
  }

  public PathSlot pathSlot(String layerId) throws SetupException {
    return paths.slot(layerId, currentStack, context.local().clock());
  }

  /** Takes on the paths and the path timeout of the shared link that now carries this stack. */
  void runOver(SharedLink link) {
    StackNegotiation shared = link.negotiation;
    sharedLink = link;
    pathTimeout = shared.pathTimeout;
    currentStack.follow(shared.currentStack);
    shared.paths.firstPaths().forEach(paths::addFirstPath);
  }

  public Duration pathTimeout() {
    return pathTimeout;
  }

  void setPathTimeout(Duration timeout) {
    pathTimeout = timeout;
  }

  public void recordAdmission(SiteRules.Admitted facts) {
    admitted = facts;
  }

  public SiteRules.@Nullable Admitted admission() {
    return admitted;
  }

  public void setSourcePort(int port) {
    sourcePort = port;
  }

  public int sourcePort() {
    return sourcePort;
  }

  public PeerLocation peerLocation() {
    return context.peer().location();
  }

  public Credential peerCredential() {
    return context.peer().credential();
  }

  public Optional<SetupException> whyTicketEnded() {
    return context.peer().credentials.whyEnded();
  }

  /**
   * Returns whether the stack is an application's connection, not a control channel or a branch.
   */
  boolean isConnection() {
    return request.service() != null && !role.isBranch();
  }

  /** Returns the delivery tracker, if the stack is a committed connection. */
  public synchronized Optional<DeliveryTracker> delivery() {
    return Optional.ofNullable(delivery);
  }

  boolean uses(ComponentProvider provider) {
    return plan.components().contains(provider)
        || role.above().stream().anyMatch(layer -> layer.component().equals(provider.name()));
  }

  /** Returns the link, once the stack has won. */
  public synchronized Optional<BlockingLink> link() {
    return Optional.ofNullable(committed);
  }

  /** Fails the stack and notifies the peer, unless it has failed already or was never proposed. */
  public SetupException abort(SetupException reason) {
    if (inBand != null && !initiator) {
      answer.complete(Answer.REFUSED);
    }
    boolean mustNotify;
    synchronized (this) {
      mustNotify = failure == null && proposed.get();
    }
    // The reason is set here, and sent there, before either end can see the stack break.
    link().ifPresent(link -> link.setFailureReason(reason.reason()));
    if (mustNotify && inBand != null && answer() == Answer.ACCEPTED) {
      // The shared link may be about to close, and in band an abort would mean a refusal.
      inBand.control().trySend(new Signal.Abort(id, initiator, reason));
    } else if (mustNotify) {
      channel.trySend(new Signal.Abort(id, initiator, reason));
    }
    return fail(reason);
  }

  /** Ends the negotiation and closes its stack. Returns the reason that came first. */
  public SetupException fail(SetupException reason) {
    LayerSetup unused;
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
      messages.fail(reason);
      if (opener != null && !opener.equals(Thread.currentThread())) {
        opener.interrupt();
      }
    }
    if (!early && (isOpening() || answer() == Answer.REFUSED)) {
      // The connect throws, so the application has written nothing.
      delivery().ifPresent(DeliveryTracker::markReported);
    }
    delivery().ifPresent(ending -> ending.end(reason.reason()));
    onEnd.accept(this);
    Resources.closeQuietly(unused);
    if (link != null) {
      link.abort(reason.reason());
    }
    paths.end(reason.reason());
    ended.complete(reason);
    return reason;
  }

  public void send(String layerId, byte[] body) throws IOException {
    synchronized (this) {
      checkAlive();
    }
    Signal.LayerMessage message = new Signal.LayerMessage(id, initiator, layerId, body);
    if (!propose(message)) {
      (link().isPresent() ? context.liveChannel(channel) : channel).send(message);
    }
  }

  public byte[] receive(String layerId, Deadline until) throws IOException {
    propose(null);
    CloseableQueue<byte[]> queue = messages.queue(layerId);
    if (!initiator && queue.size() == 0 && isPrompt() && link().isEmpty()) {
      throw new IOException("it declares PROMPT, and waits for a message that has not come");
    }
    byte[] body = queue.take(until);
    if (body == null) {
      throw timeoutError();
    }
    return body;
  }

  void deliver(Signal.LayerMessage message) {
    try {
      messages.deliver(message.layerId(), message.body());
    } catch (IOException e) {
      abort(SetupException.of(e));
    }
  }

  private void checkAlive() throws SetupException {
    if (failure != null) {
      throw failure;
    }
  }

  SocketTimeoutException timeoutError() {
    return new SocketTimeoutException(request.peer() + " did not answer in time");
  }
}
