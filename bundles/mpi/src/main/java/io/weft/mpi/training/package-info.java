/** The program from which the AOT cache of ranks is made. */
@NullMarked
package io.weft.mpi.training;

import org.jspecify.annotations.NullMarked;
