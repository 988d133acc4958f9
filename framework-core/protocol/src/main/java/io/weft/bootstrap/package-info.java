/** The bootstrap protocol: the messages between a node and its rendezvous. */
@NullMarked
package io.weft.bootstrap;

import org.jspecify.annotations.NullMarked;
