package io.weft.rendezvous.limit;

/** The limits that apply to each registered node. */
public record NodeLimits(
    LimitValue silenceTime,
    LimitValue probeTime,
    LimitValue messageRate,
    LimitValue messageSize,
    LimitValue queueSize) {}
