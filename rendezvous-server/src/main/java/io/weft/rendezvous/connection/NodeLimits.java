package io.weft.rendezvous.connection;

/** The limits that apply to each registered node. */
public record NodeLimits(
    LimitValue silenceTime,
    LimitValue probeTime,
    LimitValue messageRate,
    LimitValue messageSize,
    LimitValue queueSize) {}
