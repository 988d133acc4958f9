package io.weft.trust;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Judges the other end of each TLS engine by a rule of that engine's own, so that one context
 * serves every peer. Being an extended trust manager, it gets no check of host names added.
 */
final class Gatekeeper extends X509ExtendedTrustManager {
  /** Whom one engine accepts. */
  interface Rule {
    Credential admit(List<X509Certificate> chain) throws CertificateException;
  }

  private final Map<SSLEngine, Rule> rules = Collections.synchronizedMap(new WeakHashMap<>());
  private final Map<SSLEngine, Credential> admitted =
      Collections.synchronizedMap(new WeakHashMap<>());

  void expect(SSLEngine engine, Rule rule) {
    rules.put(engine, rule);
  }

  @Nullable Credential admitted(SSLEngine engine) {
    return admitted.get(engine);
  }

  private void check(X509Certificate[] chain, SSLEngine engine) throws CertificateException {
    Rule rule = rules.remove(engine);
    if (rule == null) {
      throw unexpected();
    }
    admitted.put(engine, rule.admit(List.of(chain)));
  }

  private static CertificateException unexpected() {
    return new CertificateException("nobody is expected on this connection");
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    check(chain, engine);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
      throws CertificateException {
    throw unexpected();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw unexpected();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    check(chain, engine);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
      throws CertificateException {
    throw unexpected();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw unexpected();
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return new X509Certificate[0];
  }
}
