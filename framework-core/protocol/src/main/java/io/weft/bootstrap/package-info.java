/** What a node and a rendezvous say to each other. */
@NullMarked
package io.weft.bootstrap;

import org.jspecify.annotations.NullMarked;
