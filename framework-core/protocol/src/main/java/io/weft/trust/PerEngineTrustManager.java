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
 * A trust manager that verifies the peer of each TLS engine by that engine's own rule, so that one
 * TLS context serves every peer. The JDK adds no host name check to an extended trust manager.
 */
final class PerEngineTrustManager extends X509ExtendedTrustManager {
  /** Verifies the chain that the peer of one engine presents. */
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
