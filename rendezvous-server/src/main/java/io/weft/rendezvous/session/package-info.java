/** Accepts connections, and runs the protocol with each node and each other server. */
@NullMarked
package io.weft.rendezvous.session;

import org.jspecify.annotations.NullMarked;
