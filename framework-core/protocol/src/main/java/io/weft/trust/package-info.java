/** Tickets, the credentials in them, and the TLS that shows and checks those. */
@NullMarked
package io.weft.trust;

import org.jspecify.annotations.NullMarked;
