/** The bootstrap protocol with a registered node. */
@NullMarked
package io.weft.rendezvous.session;

import org.jspecify.annotations.NullMarked;
