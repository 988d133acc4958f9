/** Distributes and enforces revocation lists. */
@NullMarked
package io.weft.rendezvous.revocation;

import org.jspecify.annotations.NullMarked;
