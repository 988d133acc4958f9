package io.weft.rendezvous;

/** The limits that apply to each registered node. */
record NodeLimits(
    LimitValue silenceTime,
    LimitValue probeTime,
    LimitValue messageRate,
    LimitValue messageSize,
    LimitValue queueSize) {}
