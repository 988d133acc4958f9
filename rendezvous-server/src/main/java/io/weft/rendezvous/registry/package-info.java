/** This server's registered nodes, the uniqueness of their names, and message routing to them. */
@NullMarked
package io.weft.rendezvous.registry;

import org.jspecify.annotations.NullMarked;
