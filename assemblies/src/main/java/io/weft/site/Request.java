package io.weft.site;

import io.weft.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * What a stack is wanted for.
 *
 * @param peer the other end, whichever end asked
 * @param service the service of a data connection, or null for the control channel
 */
public record Request(NodeName peer, @Nullable String service) {}
