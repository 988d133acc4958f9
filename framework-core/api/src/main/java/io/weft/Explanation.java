package io.weft;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** How a node reaches one service of a peer, and what else it could use. Texts are for people. */
public interface Explanation {
  /** Returns the peer's {@code NAME.SITE}. */
  String peer();

  /** Describes this node's stack to its rendezvous, and where that is. */
  String bootstrap();

  /** Describes the rule that matched for the control channel. */
  String controlRule();

  /** Returns the stack of the control channel. */
  String controlAssembly();

  /** Describes the rule that matched for the service. */
  String rule();

  /** Returns the best candidate that worked, if any did. */
  Optional<String> assembly();

  /** Returns every candidate for the service, in order of preference. */
  List<Candidate> candidates();

  /** One assembly, and how it fared. */
  interface Candidate {
    /** Returns the assembly, in the short form. */
    String assembly();

    /** Returns false if it was left out, as one is whose gateway neither end has. */
    boolean tried();

    /** Returns how long it took to open or to fail, beside the others. */
    Duration time();

    /** Returns why it did not open, or nothing if it did. */
    Optional<String> failure();
  }
}
