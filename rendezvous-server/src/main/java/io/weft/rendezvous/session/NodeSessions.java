package io.weft.rendezvous.session;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.ListNodes;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.BootstrapMessage.Renew;
import io.weft.bootstrap.BootstrapMessage.Revoked;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.ConnectionRegistry;
import io.weft.rendezvous.connection.EventLog;
import io.weft.rendezvous.connection.NodeLimits;
import io.weft.rendezvous.connection.Quota;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.federation.AddressBook;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.RegistrationProof;
import io.weft.rendezvous.federation.RowValue;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.rendezvous.registry.ChangeFeed;
import io.weft.rendezvous.registry.MessageRouter;
import io.weft.rendezvous.registry.NameConflicts;
import io.weft.rendezvous.registry.NodeHandle;
import io.weft.rendezvous.registry.NodeRegistry;
import io.weft.rendezvous.registry.SimilarNames;
import io.weft.rendezvous.status.ReportPoller;
import io.weft.spi.Deadline;
import io.weft.trust.Credential;
import io.weft.trust.Renewal;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.Inet4Address;
import java.net.SocketTimeoutException;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs the bootstrap protocol with each node, from its registration until it leaves.
 *
 * <p>The connection's thread reads, and writes the answers to the node's own requests, so a node
 * that does not read blocks only itself. A second thread writes the messages that others queue, and
 * a third the changes of the directory, if the node watches them.
 */
public record NodeSessions(
    ConnectionRegistry connections,
    RevocationService revocations,
    Directory directory,
    NodeRegistry nodes,
    NameConflicts conflicts,
    MessageRouter router,
    ChangeFeed changes,
    SimilarNames similar,
    ReportPoller poller,
    Quota quota,
    NodeLimits limits,
    EventLog log) {
  /** Listing this many nodes costs about as much as one message. */
  private static final int ENTRIES_PER_TOKEN = 20;

  /** Verifying signatures costs about as much as this many messages. */
  private static final int TOKENS_PER_VERIFICATION = 20;

  /**
   * Registers a node and serves it. It never returns normally: the exception says why the session
   * ended.
   *
   * @param server the credential that this server presented to the node
   */
  public void serve(TlsConnection client, Register request, Credential server) throws IOException {
    new Session(client, request, server).run();
  }

  private final class Session {
    private final TlsConnection client;
    private final Credential server;
    private final NodeName name;
    private final NodeHandle node;
    private final MessageRateLimiter rateLimiter;
    private final Optional<Inet4Address> heldAddress;
    private ChangeFeed.@Nullable Subscription subscription;
    private @Nullable Thread watchWriter;

    /** Only the first refused message is logged. */
    private boolean refusedBefore;

    Session(TlsConnection client, Register request, Credential server) throws RefusedException {
      this.client = client;
      this.server = server;
      name = request.name();
      rateLimiter = new MessageRateLimiter(name, limits);
      heldAddress = request.held();
      Entry entry =
          new Entry(
              name,
              request.incarnation(),
              Text.hostPort(client.address),
              Instant.now(),
              heldAddress.orElseGet(() -> AddressBook.candidate(name, 0)),
              client.credential().owner());
      RegistrationProof proof =
          RegistrationProof.of(client.credential(), server, request.signature());
      Registration registration =
          new Registration(
              entry,
              request.attempt(),
              proof,
              RowValue.State.LIVE,
              Instant.EPOCH,
              client.credential());
      node = new NodeHandle(client, registration, limits);
    }

    void run() throws IOException {
      Quota.Permit permit = quota.acquire(client, name);
      boolean departed = false;
      boolean mayReturn = false;
      try {
        client.onDisconnect(node::dismiss);
        conflicts.check(node.registration());
        nodes.register(node, heldAddress);
        connections.registered(client);
        serve();
      } catch (IOException e) {
        departed =
            e instanceof EOFException || e.getCause() instanceof EOFException || client.wasReset(e);
        String reason = node.end();
        mayReturn = reason == null && !(e instanceof EOFException);
        throw reason != null ? new RefusedException(reason) : e;
      } finally {
        node.end();
        unwatch();
        permit.release();
        nodes.unregister(node, departed, mayReturn);
        node.markReleased();
      }
    }

    private void serve() throws IOException {
      // The revocation lists go first, so that the node answers no peer without them.
      for (BootstrapMessage list : revocations.listsForNodes()) {
        answer(list);
      }
      answer(
          new BootstrapMessage.Registered(
              client.address, Instant.now(), node.registration().virtualAddress()));
      Threads.startVirtual("weft-rendezvous-outbox", this::writeQueued);
      log.joined(name, client);
      Thread reader = Thread.currentThread();
      try {
        while (!reader.isInterrupted()) {
          handle(next());
        }
        throw new InterruptedIOException();
      } catch (IOException e) {
        String reason =
            reader.isInterrupted() ? "the rendezvous closed its connection" : Text.reason(e);
        log.left(name, client, reason);
        throw e;
      }
    }

    private Deadline silenceDeadline() {
      return Deadline.after(limits.silenceTime().time());
    }

    private BootstrapMessage next() throws IOException {
      try {
        return client.receive(silenceDeadline());
      } catch (SocketTimeoutException e) {
        throw new RefusedException(
            limits.silenceTime().explain("the node was silent for too long"));
      }
    }

    private void handle(BootstrapMessage message) throws IOException {
      if (!(message instanceof Route)) {
        rateLimiter.pace(
            message instanceof Revoked || message instanceof Renew ? TOKENS_PER_VERIFICATION : 1);
      }
      switch (message) {
        case Route route -> route(route);
        case ListNodes request -> list(request);
        case BootstrapMessage.FindNames find -> {
          rateLimiter.pace(find.names().size() / ENTRIES_PER_TOKEN);
          answer(
              find.request(),
              find.names().stream().flatMap(one -> directory.entry(one).stream()).toList());
        }
        case BootstrapMessage.FindAddress find ->
            answer(find.request(), directory.entry(find.virtualAddress()).stream().toList());
        case BootstrapMessage.FindSimilar find ->
            answer(find.request(), similar.find(find.name(), name));
        case BootstrapMessage.WatchNodes watch -> watch(watch.request());
        case BootstrapMessage.UnwatchNodes _ -> unwatch();
        case BootstrapMessage.Ping _ -> answer(new BootstrapMessage.Pong());
        case BootstrapMessage.Pong _ -> node.onPong();
        case Revoked revoked -> revocations.receive(revoked.list(), false);
        case Renew renew -> renew(renew);
        case BootstrapMessage.Report report -> {
          if (node.acceptsReport()) {
            poller.publish(node.registration().entry(), report);
          }
        }
        case BootstrapMessage.Unknown _ -> {}
        default ->
            throw new RefusedException(
                "a registered node may not send " + message.getClass().getSimpleName());
      }
    }

    private void renew(Renew request) throws RefusedException {
      byte[] binding = Renewal.binding(server, name, node.registration().entry().incarnation());
      connections.renew(client, request.renewal(), name, binding);
      RegistrationProof proof =
          RegistrationProof.of(client.credential(), server, request.claimSignature());
      nodes.renew(node, node.registration().provedBy(proof, client.credential()));
      log.event(name + " renewed its ticket, from " + client);
    }

    private void route(Route route) throws IOException {
      Optional<String> refusal = rateLimiter.whyRefused(route.payload().length);
      if (refusal.isPresent()) {
        if (!refusedBefore) {
          log.event("refused a message from " + client + ": " + refusal.get());
        }
        log.auditRefusal(client, refusal.get());
        refusedBefore = true;
        answer(new BootstrapMessage.Undeliverable(route.to(), false, refusal.get()));
        return;
      }
      var routed = new BootstrapMessage.Routed(name, client.address.getAddress(), route.payload());
      var failure = router.route(route.to(), routed, node.registration().ticket());
      if (failure.isPresent()) {
        answer(failure.get());
      }
    }

    private void list(ListNodes request) throws IOException {
      rateLimiter.pace(directory.size() / ENTRIES_PER_TOKEN);
      answer(
          request.request(), directory.list(new Glob(request.pattern().toLowerCase(Locale.ROOT))));
    }

    private void watch(long request) throws InterruptedIOException {
      unwatch();
      if (watchWriter != null) {
        try {
          watchWriter.join(); // So a node that does not read cannot pile up writers.
        } catch (InterruptedException e) {
          throw Threads.interrupted();
        }
      }
      ChangeFeed.Subscription started = changes.subscribe(request);
      subscription = started;
      watchWriter = Threads.startVirtual("weft-rendezvous-watch", () -> writeChanges(started));
    }

    private void unwatch() {
      if (subscription != null) {
        subscription.close();
      }
    }

    private void writeChanges(ChangeFeed.Subscription source) {
      try {
        for (List<? extends BootstrapMessage> next; (next = source.take()) != null; ) {
          for (BootstrapMessage message : next) {
            answer(message);
          }
          if (next.getFirst() instanceof NodeList) {
            rateLimiter.pace(directory.size() / ENTRIES_PER_TOKEN);
          }
        }
      } catch (IOException | InterruptedException e) {
        client.link.close(); // The reader notices, and reports it.
      }
    }

    private void answer(long request, List<Entry> entries) throws IOException {
      for (NodeList page : NodeList.pages(request, entries)) {
        answer(page);
      }
    }

    private void answer(BootstrapMessage message) throws IOException {
      client.send(message, silenceDeadline());
    }

    private void writeQueued() {
      try {
        for (byte[] message; (message = node.take()) != null; ) {
          client.send(message, silenceDeadline());
        }
      } catch (IOException | InterruptedException e) {
        client.link.close(); // The reader notices, and reports it.
      }
    }
  }
}
