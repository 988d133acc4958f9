package io.weft.cli.shell;

import io.weft.Explanation;

/** Describes the candidate stacks in the output of {@code weft explain}. */
public final class Candidates {
  private Candidates() {}

  /** Returns "chosen", "works", or why it failed. */
  public static String outcome(Explanation explanation, Explanation.Candidate candidate) {
    boolean chosen = explanation.assembly().filter(candidate.assembly()::equals).isPresent();
    return candidate.failure().orElse(chosen ? "chosen" : "works");
  }
}
