package io.weft;

import java.time.Duration;

/**
 * An assembly that was tried and not used.
 *
 * @param assembly in the short form
 * @param reason why it lost
 * @param time how long it ran
 */
public record Attempt(String assembly, String reason, Duration time) {}
