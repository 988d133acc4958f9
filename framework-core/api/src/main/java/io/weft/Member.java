package io.weft;

import java.time.Instant;

/** A registered node, as the rendezvous reports it. */
public interface Member {
  /** Returns its {@code NAME.SITE}. */
  String name();

  /** Returns the {@code HOST:PORT} from which it reached the rendezvous. */
  String address();

  /** Returns when it registered. */
  Instant since();
}
