package io.weft.runtime.signal;

import io.weft.Attempt;
import java.time.Duration;

/** An assembly that was tried and not used. */
public record FailedAttempt(String assembly, String reason, Duration time) implements Attempt {}
