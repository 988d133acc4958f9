package io.weft.trust;

import io.weft.internal.text.Text;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Verifies certificate chains against a ticket's grid, and creates the TLS 1.3 engines that present
 * that ticket. Host names and addresses play no part in trust. It is thread-safe.
 */
public final class Trust {
  /** Starts the error for a TLS handshake whose other end is no Weft process. */
  public static final String SOMETHING_ELSE =
      "something else answered, such as a web server or a gateway that inspects TLS";

  private static final String[] PROTOCOLS = {"TLSv1.3"};
  private static final String[] CIPHERS = {
    "TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"
  };

  /** A client makes a key for each kind of group that it offers. */
  private static final String[] GROUPS = {"x25519"};

  /** Above seven days the JDK issues no session tickets, which would skip the check of a chain. */
  private static final int SESSION_TIMEOUT_SECONDS = 8 * 24 * 3600;

  private final Ticket ticket;
  private final InstantSource clock;
  private final Revocations revocations;
  private final PerEngineTrustManager trustManager = new PerEngineTrustManager();

  /** Made on first use. Guarded by this. */
  private @Nullable SSLContext context;

  /** Trusts the root in {@code ticket}, by the system's clock. */
  public Trust(Ticket ticket) {
    this(ticket, InstantSource.system());
  }

  /** Trusts the root in {@code ticket}, by a clock that is read at each check. */
  public Trust(Ticket ticket, InstantSource clock) {
    this(ticket, clock, new Revocations());
  }

  Trust(Ticket ticket, InstantSource clock, Revocations revocations) {
    this.ticket = ticket;
    this.clock = clock;
    this.revocations = revocations;
  }

  /** Returns the ticket that its engines present. */
  public Ticket ticket() {
    return ticket;
  }

  /**
   * Checks that a chain leads to this grid's root, only narrows, is valid now and not revoked. That
   * does not show that the sender holds its key: see {@link Credential#signed}.
   *
   * @throws CertificateException with a message that is fit for a user
   */
  public Credential verify(List<byte[]> encodedChain) throws CertificateException {
    return validate(Certificates.decodeChain(encodedChain));
  }

  private Credential validate(List<X509Certificate> chain) throws CertificateException {
    return unrevoked(ticket.authorities().verify(chain, clock.instant()));
  }

  private Credential unrevoked(Credential credential) throws CertificateException {
    Optional<String> revoked = revocations.whyRevoked(credential);
    if (revoked.isPresent()) {
      throw new CertificateException(revoked.get());
    }
    return credential;
  }

  /**
   * Returns a client's engine that accepts only a rendezvous of this grid, and of a node's site.
   */
  public SSLEngine engineToRendezvous() {
    return engine(
        true,
        chain -> {
          if (!Grant.isIn(chain.getFirst())) {
            throw new CertificateException(notATicket(chain.getFirst()));
          }
          Credential server = validate(chain);
          if (server.role() != Role.RENDEZVOUS) {
            throw new CertificateException("the other end is not a rendezvous: it shows " + server);
          }
          Credential own = ticket.credential();
          if (own.role() == Role.NODE && !server.serves(own.site())) {
            throw new CertificateException(
                "it serves only the site %s, and this ticket is for %s; get one with another --rendezvous"
                    .formatted(server.site(), own.site()));
          }
          return server;
        });
  }

  /** Returns such an engine that sends the address's host name, by which firewalls may decide. */
  public SSLEngine engineToRendezvous(InetSocketAddress address) {
    SSLEngine engine = engineToRendezvous();
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setServerNames(serverNames(address.getHostString()));
    engine.setSSLParameters(parameters);
    return engine;
  }

  /** RFC 6066 allows no literal address, and no dot at the end. */
  private static List<SNIServerName> serverNames(String host) {
    String name = host.endsWith(".") ? host.substring(0, host.length() - 1) : host;
    if (name.chars().allMatch(c -> c == '.' || Character.isDigit(c))) {
      return List.of();
    }
    try {
      return List.of(new SNIHostName(name));
    } catch (IllegalArgumentException notADnsName) {
      return List.of();
    }
  }

  private static String notATicket(X509Certificate shown) {
    return Text.printable(
        "%s: its certificate is for %s, from %s"
            .formatted(
                SOMETHING_ELSE,
                SubjectMap.show(shown.getSubjectX500Principal()),
                SubjectMap.show(shown.getIssuerX500Principal())));
  }

  /**
   * Returns a server's engine that accepts any credential of this grid. See {@link #peerOf}. It
   * accepts a revoked one too, so that the server can say why it refuses, as no TLS alert can.
   */
  public SSLEngine engineForClients() {
    return engine(false, chain -> ticket.authorities().verify(chain, clock.instant()));
  }

  /** Returns an engine that accepts only one of {@code expected}, and only while that is valid. */
  public SSLEngine engineToPeer(boolean client, Credential... expected) {
    return engine(
        client,
        chain -> {
          for (Credential one : expected) {
            if (chain.equals(one.chain())) {
              Certificates.checkCurrent(chain, clock.instant());
              return unrevoked(one);
            }
          }
          throw new CertificateException("the other end does not show the expected " + expected[0]);
        });
  }

  /** Returns who is at the other end of one of these engines, once its handshake has succeeded. */
  public Credential peerOf(SSLEngine engine) throws SSLPeerUnverifiedException {
    Credential peer = trustManager.admitted(engine);
    // The chain is admitted before its key is proved; the session has it only afterwards.
    if (peer == null || !peer.chain().equals(List.of(engine.getSession().getPeerCertificates()))) {
      throw new SSLPeerUnverifiedException("the other end has shown no ticket");
    }
    return peer;
  }

  private SSLEngine engine(boolean client, PerEngineTrustManager.Rule rule) {
    SSLEngine engine = context().createSSLEngine();
    engine.setUseClientMode(client);
    SSLParameters parameters = new SSLParameters(CIPHERS, PROTOCOLS);
    parameters.setNamedGroups(GROUPS);
    parameters.setUseCipherSuitesOrder(true);
    parameters.setNeedClientAuth(!client);
    engine.setSSLParameters(parameters);
    trustManager.expect(engine, rule);
    return engine;
  }

  private synchronized SSLContext context() {
    if (context == null) {
      try {
        SSLContext made = SSLContext.getInstance("TLSv1.3");
        made.init(
            new KeyManager[] {new TicketKeyManager(ticket)},
            new TrustManager[] {trustManager},
            null);
        made.getServerSessionContext().setSessionTimeout(SESSION_TIMEOUT_SECONDS);
        // No session is ever resumed, but the JDK would keep 20,480 with their keys. 0 means all.
        made.getServerSessionContext().setSessionCacheSize(1);
        made.getClientSessionContext().setSessionCacheSize(1);
        context = made;
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("this Java has no TLS 1.3", e);
      }
    }
    return context;
  }

  /** A key manager that presents a ticket's chain and key, whichever issuers the peer asks for. */
  private static final class TicketKeyManager extends X509ExtendedKeyManager {
    private static final String ALIAS = "ticket";

    private final Ticket ticket;

    TicketKeyManager(Ticket ticket) {
      this.ticket = ticket;
    }

    private @Nullable String choose(String... keyTypes) {
      return Arrays.asList(keyTypes).contains(ticket.key().getAlgorithm()) ? ALIAS : null;
    }

    @Override
    public @Nullable String chooseEngineClientAlias(
        String[] keyTypes, Principal[] issuers, SSLEngine engine) {
      return choose(keyTypes);
    }

    @Override
    public @Nullable String chooseEngineServerAlias(
        String keyType, Principal[] issuers, SSLEngine engine) {
      return choose(keyType);
    }

    @Override
    public @Nullable String chooseClientAlias(
        String[] keyTypes, Principal[] issuers, Socket socket) {
      return choose(keyTypes);
    }

    @Override
    public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
      return choose(keyType);
    }

    @Override
    public String[] getClientAliases(String keyType, Principal[] issuers) {
      return new String[] {ALIAS};
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
      return new String[] {ALIAS};
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
      return ticket.credential().chain().toArray(new X509Certificate[0]);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
      return ticket.key();
    }
  }
}
