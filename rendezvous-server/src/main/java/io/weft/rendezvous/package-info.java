/**
 * The server that registers nodes, routes their bootstrap messages and relays links.
 *
 * <p>This package has the public API, and {@link io.weft.rendezvous.Rendezvous} wires the parts
 * together. No subpackage uses this one, and each uses only those on later lines:
 *
 * <ol>
 *   <li>{@code session}
 *   <li>{@code relay}, {@code status}
 *   <li>{@code registry}
 *   <li>{@code federation}
 *   <li>{@code connection}
 * </ol>
 */
@NullMarked
package io.weft.rendezvous;

import org.jspecify.annotations.NullMarked;
