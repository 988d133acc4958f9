/** Maintains the links to other servers, and dispatches their messages. */
@NullMarked
package io.weft.rendezvous.federation;

import org.jspecify.annotations.NullMarked;
