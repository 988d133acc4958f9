/** The arithmetic of Cartesian and graph topologies. */
@NullMarked
package io.weft.mpi.topology;

import org.jspecify.annotations.NullMarked;
