/** Relays links between nodes that cannot connect directly, across one or more servers. */
@NullMarked
package io.weft.rendezvous.relay;

import org.jspecify.annotations.NullMarked;
