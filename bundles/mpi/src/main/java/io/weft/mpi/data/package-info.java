/** Datatypes, packing and the predefined reductions. */
@NullMarked
package io.weft.mpi.data;

import org.jspecify.annotations.NullMarked;
