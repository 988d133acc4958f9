/** A node's connection to its rendezvous, and the host view that components get. */
@NullMarked
package io.weft.runtime.bootstrap;

import org.jspecify.annotations.NullMarked;
