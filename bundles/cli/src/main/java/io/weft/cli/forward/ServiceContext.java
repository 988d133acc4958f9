package io.weft.cli.forward;

import io.weft.Node;
import io.weft.internal.lifecycle.CleanupStack;

/**
 * What one service gets from its {@link Forwarding}.
 *
 * @param openServices holds the service for as long as it is open
 */
record ServiceContext(
    Node node,
    Bridges bridges,
    SessionLimiter sessions,
    FailureLog log,
    CleanupStack openServices) {}
