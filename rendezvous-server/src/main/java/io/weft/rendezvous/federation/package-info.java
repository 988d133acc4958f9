/** The links and messages between servers, and the directory of nodes that they replicate. */
@NullMarked
package io.weft.rendezvous.federation;

import org.jspecify.annotations.NullMarked;
