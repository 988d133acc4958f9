/** Ports and published names, through which jobs that started apart find each other. */
@NullMarked
package io.weft.mpi.port;

import org.jspecify.annotations.NullMarked;
