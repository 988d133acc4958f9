/** The replicated directory of the grid's nodes, and the routes between servers. */
@NullMarked
package io.weft.rendezvous.directory;

import org.jspecify.annotations.NullMarked;
