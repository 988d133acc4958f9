/** Accepts TCP connections, authenticates them, and dispatches them by their first request. */
@NullMarked
package io.weft.rendezvous.accept;

import org.jspecify.annotations.NullMarked;
