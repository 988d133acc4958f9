/** Chooses an algorithm for each collective operation, and runs its schedule. */
@NullMarked
package io.weft.mpi.coll;

import org.jspecify.annotations.NullMarked;
