package io.weft.runtime;

import io.weft.Attempt;
import java.time.Duration;

/** An assembly that was tried and not used. */
record Loser(String assembly, String reason, Duration time) implements Attempt {}
