package io.weft;

import java.net.Inet4Address;
import java.time.Instant;

/** A registered node, as the rendezvous reports it. */
public interface Member {
  /** Returns its {@code NAME.SITE}. */
  String name();

  /** Returns the {@code HOST:PORT} from which it reached the rendezvous. */
  String address();

  /** Returns when it registered. */
  Instant since();

  /** Returns the {@linkplain Node#owner owner} of its ticket. */
  String owner();

  /** Returns its {@linkplain Node#virtualAddress virtual address}. */
  Inet4Address virtualAddress();

  /** Returns its {@linkplain NodeName#hostLabel host label}. */
  default String hostLabel() {
    return NodeName.parse(name()).hostLabel();
  }
}
