/**
 * Tickets, their credentials and revocation lists, and the TLS set-up that presents and verifies
 * them.
 */
@NullMarked
package io.weft.trust;

import org.jspecify.annotations.NullMarked;
