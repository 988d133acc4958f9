package io.weft.grpc;

import java.security.cert.X509Certificate;
import java.util.List;

/** The node at the other end of a call, as Weft has authenticated it. */
public interface GridPeer {
  /** Returns its {@code NAME.SITE}. */
  String name();

  /** Returns the certificates with which it proved that name, its own first. */
  List<X509Certificate> chain();

  /** Returns the stack that carries the call now, in the short form. */
  String assembly();
}
