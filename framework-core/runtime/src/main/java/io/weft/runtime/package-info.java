/**
 * Nodes. The runtime exports nothing and names no component: it finds them in the OSGi registry.
 *
 * <p>{@code NodeEngine} creates a {@code GridNode}, which wires the packages below together. Each
 * of these may use only those after it: control, session, connection, select, negotiate, delivery,
 * peer, bootstrap, local, signal, concurrent. The page {@code docs/internals/connect.md} follows
 * one connect through them.
 */
@NullMarked
package io.weft.runtime;

import org.jspecify.annotations.NullMarked;
