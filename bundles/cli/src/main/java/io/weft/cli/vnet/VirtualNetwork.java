package io.weft.cli.vnet;

import io.weft.Access;
import io.weft.AmbiguousLabelException;
import io.weft.Member;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.cli.forward.Bridges;
import io.weft.cli.forward.SockDiag;
import io.weft.cli.vnet.HostCache.Host;
import io.weft.cli.vnet.ShimReply.Status;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.limit.Backoff;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The agent's side of the shim: it gives the programs under one {@code weft run} the node's virtual
 * address, publishes their listeners, and connects them to other nodes. Thread-safe.
 */
public final class VirtualNetwork implements Closeable {
  /** The first byte of each of the shim's connections to the agent's socket. */
  public static final byte REQUEST = 0x76;

  private static final Log LOG = Log.sanitizing("io.weft");
  private static final Duration PREPARE_TIMEOUT = Duration.ofSeconds(15);

  /**
   * A part of the job.
   *
   * @param name its {@code NAME.SITE}
   */
  public record Part(String name, String owner) {}

  private final String ownName;
  private final JobParts parts;
  private final HostCache hosts;
  private final VirtualPeers peers;
  private final ProgramStreams streams;
  private final PublishedPorts published;
  private final DirectPaths direct;
  private final OutboundConnects connects;
  private final DirectServer directServer;

  /**
   * Writes the node's identity into the folder, after which programs can start.
   *
   * @param bridges carries the connections that are not direct; the caller closes it
   * @param job the job's name, if there is one
   * @throws IOException also if the node's host label is ambiguous or too long
   */
  public VirtualNetwork(Node node, RunFolder folder, Bridges bridges, Optional<String> job)
      throws IOException {
    ownName = node.name();
    var labelCheck = Waits.inBackground("weft-look-up", () -> checkLabel(node));
    SockDiag kernel = sockDiag();
    LocalIdentity identity = new LocalIdentity(node, folder);
    Waits.await(labelCheck, Deadline.NONE);
    parts = new JobParts(node.owner(), job);
    hosts = new HostCache(node);
    peers = new VirtualPeers(kernel);
    streams = new ProgramStreams(bridges, node.ports());
    Access.Program access = new Access.Program(parts::isListed);
    published = new PublishedPorts(node.ports(), access, kernel, hosts, peers, streams);
    direct = new DirectPaths(node, parts, identity);
    connects = new OutboundConnects(node, kernel, hosts, peers, direct, streams);
    directServer = new DirectServer(node, parts, identity, published);
  }

  /** A job that has waited for its hosts must start even if the rendezvous is away just then. */
  private static Optional<Member> checkLabel(Node node) throws AmbiguousLabelException {
    try {
      return node.memberByHostLabel(hostName(node.name()));
    } catch (AmbiguousLabelException e) {
      throw e;
    } catch (IOException rendezvousAway) {
      return Optional.empty();
    }
  }

  private static SockDiag sockDiag() throws IOException {
    try {
      return SockDiag.shared();
    } catch (IOException e) {
      throw new IOException("weft run cannot look up this host's sockets: " + Text.reason(e), e);
    }
  }

  /** Returns the label {@code NAME-SITE} for {@code NAME.SITE}. */
  public static String hostName(String nodeName) {
    return NodeName.parse(nodeName).hostLabel();
  }

  /**
   * Admits the job's parts to the program's ports, and opens the paths to them. Every part must
   * call this at about the same time, and start programs only when the result is complete.
   *
   * @param all may include this node
   * @return whether all other parts are on this LAN and may be reached directly. It never fails.
   */
  public CompletableFuture<Boolean> setParts(Collection<Part> all) {
    parts.set(all);
    List<Part> others = all.stream().filter(part -> !part.name.equals(ownName)).toList();
    return Waits.inBackground("weft-job-paths", () -> prepare(others))
        .exceptionally(
            failure -> {
              LOG.warn("cannot open the paths to the job's parts: " + Text.reason(failure));
              return false;
            });
  }

  /** Returns the {@code NAME.SITE} of the part, among those set, that has this host label. */
  public Optional<String> partWithLabel(String label) {
    return parts.names().filter(name -> hostName(name).equalsIgnoreCase(label)).findAny();
  }

  private boolean prepare(List<Part> others) throws IOException {
    Deadline deadline = Deadline.after(PREPARE_TIMEOUT);
    var lookUps =
        others.stream()
            .map(part -> Waits.inBackground("weft-look-up", () -> find(part, deadline)))
            .toList();
    List<Host> found = new ArrayList<>();
    for (CompletableFuture<Host> lookUp : lookUps) {
      Optional.of(Waits.await(lookUp, Deadline.NONE)).filter(direct::isPart).ifPresent(found::add);
    }
    found.forEach(hosts::pin);
    return direct.prepare(found, deadline) && found.size() == others.size();
  }

  /** Asks until the deadline, since the rendezvous may be away or may just have restarted. */
  private Host find(Part part, Deadline deadline) throws IOException {
    Backoff backoff = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(1));
    do {
      var lookUp = hosts.byName(NodeName.parse(part.name)).exceptionally(_ -> Optional.empty());
      Optional<Host> host = Waits.await(lookUp, deadline);
      if (host.isPresent()) {
        return host.get();
      }
      backoff.pause(deadline);
    } while (!deadline.expired());
    throw new IOException("the rendezvous is away, or does not list " + part.name);
  }

  /**
   * Answers one request of the shim, and closes the channel. It may block for as long as a connect
   * takes.
   *
   * @param shim a blocking channel from a process of this user, whose first byte has been read
   */
  public void serve(SocketChannel shim) throws IOException {
    try (shim) {
      ShimRequest request = ShimRequest.readFirst(shim);
      switch (request.operation()) {
        case CONNECT -> connects.serve(request, shim);
        case LISTEN -> publish(request).send(shim);
        case PEER, NAME, ADDRESS -> lookUp(request).send(shim);
        case SOURCE ->
            throw new ProtocolException("the shim continued a connect that it never began");
      }
    }
  }

  private ShimReply publish(ShimRequest request) {
    try {
      published.add(request.local(), request.inode());
      return new ShimReply(Status.OK);
    } catch (IOException e) {
      LOG.warn("other nodes cannot reach port " + request.local().port() + ": " + Text.reason(e));
      return new ShimReply(Status.REFUSED);
    }
  }

  private ShimReply lookUp(ShimRequest request) {
    try {
      Optional<ShimReply> found =
          switch (request.operation()) {
            case NAME -> describe(hosts.resolve(request.name(), request.anySite()));
            case ADDRESS -> describe(hosts.byAddress(request.remote().address()));
            default ->
                peers
                    .find(request.local(), request.remote(), request.inode())
                    .map(peer -> new ShimReply(Status.OK, peer));
          };
      return found.orElse(new ShimReply(Status.UNKNOWN));
    } catch (IOException e) {
      LOG.debug("a look-up for the program failed: " + Text.reason(e));
      return new ShimReply(Status.UNAVAILABLE);
    }
  }

  /** A node whose label is too long for a host name still has an address, which is its name. */
  private static Optional<ShimReply> describe(Optional<Host> found) {
    return found.map(
        host -> {
          String label = host.name().hostLabel();
          return new ShimReply(
              Status.OK,
              new TcpEndpoint(host.address(), 0),
              label.length() <= ShimReply.MAX_HOST_NAME ? label : host.address().getHostAddress());
        });
  }

  /**
   * Withdraws the ports of a program that has ended, and waits until what it wrote is delivered.
   *
   * @throws IOException if bytes were lost, or the thread is interrupted
   */
  public void drain() throws IOException {
    List<Integer> left = published.listening();
    if (!left.isEmpty()) {
      LOG.warn(
          "the program has left a process that listens on port %s, which other nodes no longer reach; run servers in the foreground"
              .formatted(left.getFirst()));
    }
    published.close();
    streams.drain();
  }

  /** Stops serving. The connections that the bridges carry stay open until those are closed. */
  @Override
  public void close() {
    List.<Closeable>of(directServer, published, connects, direct).forEach(Resources::closeQuietly);
  }
}
