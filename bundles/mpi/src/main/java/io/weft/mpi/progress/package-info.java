/** A rank's lock, and the polling that advances its pending work. */
@NullMarked
package io.weft.mpi.progress;

import org.jspecify.annotations.NullMarked;
