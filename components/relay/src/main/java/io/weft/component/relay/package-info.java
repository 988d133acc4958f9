/** The {@code relay} driver: a path through the rendezvous. */
@NullMarked
package io.weft.component.relay;

import org.jspecify.annotations.NullMarked;
