package io.weft.support.proxy;

import io.weft.ConfigException;
import io.weft.internal.net.NoProxyList;
import io.weft.internal.net.ProxyUrl;
import io.weft.internal.net.TcpSockets;
import io.weft.internal.text.Text;
import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Trait;
import io.weft.spi.Values;
import io.weft.support.dial.GatewayDriver;
import io.weft.support.link.BlockingLink;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Optional;

/**
 * The base class of a driver that asks a proxy for a tunnel. It handles settings, credentials and
 * errors, and a subclass speaks the protocol of the proxy.
 */
public abstract class ProxyDriver extends GatewayDriver {
  /** What to do about a proxy that wants a login and was given none. */
  protected static final String ADD_LOGIN =
      "wants a password; give one as USER:PASSWORD@HOST:PORT, or in the settings user and password";

  /** What to do about a login that was refused. */
  protected static final String MEND_LOGIN =
      "refused the user or the password; correct them, and inside the proxy's address write % as %25";

  /** What to do about a destination that was refused. */
  protected static final String ASK_FOR_ACCESS =
      "ask its administrator to allow that host and port, or use a port that it allows";

  /** Reports that the proxy refused to open the tunnel. */
  public static final class Declined extends IOException {
    private static final long serialVersionUID = 1;

    /** Takes the rest of a sentence that starts with the proxy, and ends with the fix. */
    public Declined(String predicate) {
      super(predicate);
    }
  }

  /** Reports that the proxy refused a login that was sent to it. */
  public static final class LoginRefused extends IOException {
    private static final long serialVersionUID = 1;

    private final boolean everywhere;

    /**
     * Takes what {@link Declined} does.
     *
     * @param everywhere whether the proxy refused before it knew the destination
     */
    public LoginRefused(String predicate, boolean everywhere) {
      super(predicate);
      this.everywhere = everywhere;
    }
  }

  private final Descriptor descriptor;
  private final String title;
  private final List<String> schemes;
  private final Attribute proxy;

  /**
   * Declares the driver.
   *
   * @param protocol as in "the SOCKS5 proxy"
   * @param schemes those that the proxy's address may start with, the usual one first
   */
  protected ProxyDriver(String name, String protocol, String... schemes) {
    this.title = "the " + protocol + " proxy";
    this.schemes = List.of(schemes);
    String form = "[" + schemes[0] + "://][USER:PASSWORD@]HOST:PORT";
    proxy =
        Attribute.of("proxy", "Where the proxy is.", form, text -> parse(text).isPresent())
            .withMask(ProxyUrl::mask);
    descriptor =
        Descriptor.of(
                SPI_VERSION, Descriptor.Kind.DRIVER, name, "Passes bytes through " + title + ".")
            .withTraits(Trait.NEEDS_ENCRYPTION)
            .withSetting(proxy)
            .withSetting(anyText("user", "The user, in place of the one in proxy."))
            .withSetting(
                anyText("password", "The password, in place of the one in proxy.")
                    .withMask(_ -> ProxyUrl.HIDDEN))
            .withSetting(
                Attribute.of(
                    NoProxyList.SETTING,
                    "The destinations that do not go through the proxy.",
                    "names, domains, addresses and networks, as in no_proxy",
                    _ -> true));
  }

  private static Attribute anyText(String name, String summary) {
    return Attribute.of(name, summary, "any text", _ -> true);
  }

  /**
   * Asks for a tunnel, and reads not one byte beyond the answer.
   *
   * @param target a name in it is for the proxy to look up
   * @throws LoginRefused if the login was sent and refused
   * @throws ConfigException worded as {@link Declined} is, if no login that would do was sent
   */
  protected abstract void shakeHands(
      BlockingLink wire,
      InetSocketAddress target,
      Optional<ProxyCredentials> login,
      Deadline deadline)
      throws IOException;

  @Override
  public final Descriptor descriptor() {
    return descriptor;
  }

  @Override
  public final Link dial(Host host, InetSocketAddress target, Deadline deadline)
      throws IOException {
    Values settings = host.settings();
    if (new NoProxyList(settings.find(NoProxyList.SETTING).orElse("")).contains(target)) {
      throw new IOException(
          Text.hostPort(target) + " is not for " + title + ", by no_proxy or the setting direct");
    }
    String destination = Text.hostPort(target);
    LoginHistory history = host.keep(LoginHistory.class, LoginHistory::new);
    Optional<String> withheld = history.check(destination);
    ProxyUrl url = locate(settings);
    Optional<ProxyCredentials> login = login(url, settings).filter(_ -> withheld.isEmpty());
    String hop = title + " at " + Text.hostPort(url.address());
    try (BlockingLink wire = new BlockingLink(reach(host, url, hop, deadline), "the connection")) {
      try {
        shakeHands(wire, target, login, deadline);
      } catch (LoginRefused e) {
        String reason = hop + " " + Text.reason(e);
        history.refused(destination, reason, e.everywhere);
        throw new ConfigException(reason, e);
      } catch (ConfigException e) {
        throw new ConfigException(withheld.orElse(hop + " " + Text.reason(e)), e);
      } catch (IOException e) {
        throw new IOException(hop + " " + explain(e, destination), e);
      }
      if (login.isPresent()) {
        history.accepted(destination);
      }
      return wire.detach();
    }
  }

  private Optional<ProxyUrl> parse(String text) {
    return ProxyUrl.parse(text)
        .filter(url -> url.scheme().isEmpty() || schemes.contains(url.scheme()));
  }

  /** A value from the environment is checked only now, so that it troubles nobody who is direct. */
  private ProxyUrl locate(Values settings) throws IOException {
    String text = settings.find("proxy").orElse(null);
    if (text == null) {
      throw new IOException(
          "no proxy is named; put <%s proxy=\"HOST:PORT\"/> under <settings> in the site file"
              .formatted(descriptor.name()));
    }
    return parse(text)
        .orElseThrow(
            () ->
                new ConfigException(
                    "bad proxy \"%s\" in https_proxy or all_proxy; expected %s (TLS to a proxy is not supported)"
                        .formatted(Text.printable(proxy.shown(text)), proxy.validValues())));
  }

  private static Link reach(Host host, ProxyUrl url, String hop, Deadline deadline)
      throws IOException {
    try {
      return TcpSockets.connect(host, url.address(), deadline);
    } catch (IOException e) {
      throw new IOException(
          "%s cannot be reached (%s); check that it runs, and its address in the site file or in https_proxy"
              .formatted(hop, Text.reason(e)),
          e);
    }
  }

  private static Optional<ProxyCredentials> login(ProxyUrl url, Values settings) {
    String password = settings.find("password").orElse(url.password());
    return settings.find("user").or(url::user).map(user -> new ProxyCredentials(user, password));
  }

  private static String explain(IOException failure, String target) {
    return switch (failure) {
      case Declined _ -> Text.reason(failure);
      case SocketTimeoutException _ ->
          "opened no tunnel to %s in time; check that it is that kind of proxy, and can get there"
              .formatted(target);
      default ->
          "%s when asked for %s; check that it is that kind of proxy, and serves this host"
              .formatted(
                  failure instanceof EOFException
                      ? "hung up"
                      : "failed (" + Text.reason(failure) + ")",
                  target);
    };
  }
}
