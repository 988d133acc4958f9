package io.weft.runtime.bootstrap;

import io.weft.ConfigException;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.bootstrap.Bytes;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.net.HappyEyeballs;
import io.weft.internal.text.Text;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.spi.Dialer;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Opens TLS links to a rendezvous with the site's bootstrap stack. It tries the ticket's addresses
 * with staggered starts, and remembers at which one the node is registered.
 */
public final class RendezvousDialer {
  private static final Duration HEAD_START = Duration.ofSeconds(1);

  /** The first handshake of a JVM is slow, and so is a server to which all nodes return at once. */
  private static final Duration HEAD_START_ONCE_CONNECTED = Duration.ofSeconds(3);

  private static final Duration MAX_REDIAL_PAUSE = Duration.ofSeconds(2);

  private final LocalNode local;
  private final Function<ComponentProvider, Host> views;

  /** This node's address, as the rendezvous sees it. */
  private volatile InetAddress observed = InetAddress.getLoopbackAddress();

  /** Where this node is registered, and so where its relayed links go. */
  private volatile InetSocketAddress rendezvous;

  /** The addresses that were silent or turned this node away, in the order in which they did. */
  private final List<InetSocketAddress> avoided = new CopyOnWriteArrayList<>();

  private final Map<InetSocketAddress, BootstrapMessage.Identify> secrets =
      new ConcurrentHashMap<>();

  RendezvousDialer(LocalNode local, Function<ComponentProvider, Host> views) {
    this.local = local;
    this.views = views;
    this.rendezvous = local.ticket().rendezvous().getFirst();
  }

  /** Opens a link to the first of the ticket's addresses that answers. */
  public RendezvousLink find() throws IOException {
    List<InetSocketAddress> addresses = addresses();
    // Starting the driver's bundle must not use up the first address's head start.
    local.registry().provider(local.site().bootstrap(addresses.getFirst()).driver().component());
    // A virtual thread would start the JDK's pollers, for which an exiting JVM waits 0.3 s.
    HappyEyeballs<RendezvousLink> race =
        new HappyEyeballs<>(
            HEAD_START, Deadline.NONE, Threads.daemons("weft-join"), late -> late.link().close());
    List<HappyEyeballs.Attempt> attempts =
        addresses.stream().map(to -> race.add(attempt -> dialRepeatedly(to, attempt))).toList();
    RendezvousLink dialled =
        race.run()
            .orElseThrow(
                () -> summary(attempts.stream().flatMap(one -> one.failure().stream()).toList()));
    rendezvous = dialled.address();
    avoided.remove(rendezvous);
    for (int i = 0; i < addresses.indexOf(dialled.address()); i++) {
      if (attempts.get(i).failure().isEmpty()) {
        avoid(addresses.get(i)); // It was silent.
      }
    }
    return dialled;
  }

  /** Redials a server that may be restarting, for as long as another address is still pending. */
  private RendezvousLink dialRepeatedly(InetSocketAddress address, HappyEyeballs.Attempt attempt)
      throws IOException {
    Backoff backoff = new Backoff(MAX_REDIAL_PAUSE);
    while (true) {
      try {
        return dialToJoin(address, () -> attempt.extendHeadStart(HEAD_START_ONCE_CONNECTED));
      } catch (SetupException e) {
        if (e.kind != Kind.NO_RENDEZVOUS || !attempt.reportFailure(e)) {
          throw e;
        }
      } catch (RuntimeException | LinkageError e) {
        throw new ConfigException(
            "the driver for " + Text.hostPort(address) + " failed with " + e, e);
      }
      backoff.pause(Deadline.NONE);
    }
  }

  /** Returns the ticket's addresses in the order in which {@link #find} tries them. */
  List<InetSocketAddress> addresses() {
    return local.ticket().rendezvous().stream()
        .distinct()
        .sorted(Comparator.comparingInt(List.copyOf(avoided)::indexOf))
        .toList();
  }

  /** Returns the ticket's addresses, but for the one at which this node is registered. */
  List<InetSocketAddress> others() {
    return addresses().stream().filter(address -> !address.equals(rendezvous)).toList();
  }

  /** Returns the secret by which that server recognises this node's connections. */
  BootstrapMessage.Identify identify(InetSocketAddress server) {
    return secrets.computeIfAbsent(
        server,
        _ -> {
          byte[] secret = new byte[BootstrapMessage.TOKEN_BYTES];
          LocalNode.RANDOM.nextBytes(secret);
          return new BootstrapMessage.Identify(new Bytes(secret));
        });
  }

  /** Moves the present rendezvous to the end of the order in which addresses are tried. */
  void avoidPresent() {
    avoid(rendezvous);
  }

  private void avoid(InetSocketAddress address) {
    avoided.remove(address);
    avoided.add(address);
  }

  /** Opens an authenticated link, and runs {@code connected} before the handshake. */
  RendezvousLink dialToJoin(InetSocketAddress address, Runnable connected) throws IOException {
    Host.Way way =
        to -> {
          Link path = openPath(to, Deadline.after(BootstrapTiming.DIAL_TIME));
          connected.run();
          return path;
        };
    // The handshake has its own time, since the dial may have waited for a person to log in.
    Trust trust = local.trust();
    SSLEngine engine = trust.engineToRendezvous(address);
    Link link = dial(address, way, engine, () -> Deadline.after(BootstrapTiming.DIAL_TIME));
    return new RendezvousLink(link, address, trust.peerOf(engine));
  }

  private IOException summary(List<IOException> failures) {
    String reasons = failures.stream().map(Text::reason).collect(Collectors.joining("; "));
    SetupException refusal =
        failures.stream().allMatch(e -> SetupException.is(e, Kind.DENIED))
            ? new SetupException(Kind.DENIED, reasons)
            : new SetupException(Kind.NO_RENDEZVOUS, reasons + advice());
    return failures.stream().filter(ConfigException.class::isInstance).findFirst().orElse(refusal);
  }

  /** A gateway's own errors end with their fix. */
  private String advice() {
    return gateway().isPresent()
        ? ""
        : ". Check that \"weft rendezvous\" runs there and that its port is open. If this site has no direct way out, set https_proxy or give --ssh HOST.";
  }

  /** Opens a path to a rendezvous as the site says, with no TLS yet. */
  public Link openPath(InetSocketAddress address, Deadline deadline) throws IOException {
    ComponentProvider driver = driverTo(address);
    if (!(driver.component instanceof Dialer dialer)) {
      throw new ConfigException(driver.name() + " cannot carry the bootstrap channel");
    }
    return dialer.dial(views.apply(driver), address, deadline);
  }

  /** Lets the drivers to the rendezvous, and the gateways to peers, try a refused login again. */
  void forgetRefusals() throws IOException {
    List<ComponentProvider> drivers = new ArrayList<>();
    for (InetSocketAddress address : addresses()) {
      drivers.add(driverTo(address));
    }
    local
        .site()
        .gateways()
        .forEach(name -> local.registry().provider(name).ifPresent(drivers::add));
    for (ComponentProvider driver : drivers) {
      if (driver.component instanceof Dialer dialer) {
        dialer.forgetRefusal(views.apply(driver));
      }
    }
  }

  private ComponentProvider driverTo(InetSocketAddress address) throws IOException {
    return local.registry().require(local.site().bootstrap(address).driver().component());
  }

  private Link dial(
      InetSocketAddress address, Host.Way way, SSLEngine engine, Supplier<Deadline> deadline)
      throws IOException {
    String where = "the rendezvous at " + Text.hostPort(address);
    try {
      return shakeHands(way.open(address), engine, deadline.get());
    } catch (ConfigException e) {
      throw e;
    } catch (IOException e) {
      throw e.getCause() instanceof CertificateException
          ? new SetupException(Kind.DENIED, "cannot trust " + where + ": " + Text.reason(e))
          : new SetupException(Kind.NO_RENDEZVOUS, "cannot reach " + where + ": " + Text.reason(e));
    }
  }

  private static Link shakeHands(Link path, SSLEngine engine, Deadline deadline)
      throws IOException {
    try {
      return TlsLink.open(path, engine, deadline);
    } catch (IOException e) {
      // A gateway may tell only now that it has made no connection.
      throw switch (e.getCause()) {
        case ConfigException forbidden -> forbidden;
        case ConnectException unreachable -> unreachable;
        case CertificateException _ -> e;
        // A rendezvous accepts this ClientHello, and judges the ticket only after the handshake.
        case null, default ->
            e instanceof SSLException
                ? new IOException(Trust.SOMETHING_ELSE + ": " + Text.reason(e), e)
                : e;
      };
    }
  }

  /** Opens one more link to where this node is registered, by {@code way} or as the site says. */
  Link redial(Host.@Nullable Way way, Deadline deadline) throws IOException {
    InetSocketAddress server = rendezvous;
    Host.Way chosen = way != null ? way : to -> openPath(to, deadline);
    try (BlockingLink link =
        new BlockingLink(
            dial(server, chosen, local.trust().engineToRendezvous(server), () -> deadline),
            "the link to the rendezvous")) {
      link.write(FrameReader.frame(identify(server).encode()), deadline);
      return link.detach();
    } catch (SetupException e) {
      throw new IOException(e.reason()); // It fails this assembly, and not the others.
    }
  }

  public InetAddress observedAddress() {
    return observed;
  }

  public void setObservedAddress(InetAddress address) {
    observed = address;
  }

  InetSocketAddress server() {
    return rendezvous;
  }

  /** Describes the way to the rendezvous. */
  public String describe() {
    return stack() + " to " + Text.hostPort(rendezvous);
  }

  public Assembly stack() {
    return local.site().bootstrap(rendezvous);
  }

  /** Returns the driver through whose proxy or login the rendezvous is reached, if there is one. */
  public Optional<String> gateway() {
    return Optional.of(stack().driver().component()).filter(local.site().gateways()::contains);
  }
}
