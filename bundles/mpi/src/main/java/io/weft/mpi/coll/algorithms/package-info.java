/** The built-in algorithms, which use nothing but the SPI. */
@NullMarked
package io.weft.mpi.coll.algorithms;

import org.jspecify.annotations.NullMarked;
