/** The links to neighbouring servers. */
@NullMarked
package io.weft.rendezvous.peer;

import org.jspecify.annotations.NullMarked;
