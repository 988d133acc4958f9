package io.weft;

import java.time.Duration;

/** An assembly that was tried and not used. */
public interface Attempt {
  /** Returns the assembly, in the short form. */
  String assembly();

  /** Returns why it lost. */
  String reason();

  /** Returns how long it ran. */
  Duration time();
}
