/** MPI, with the calls of Open MPI's Java bindings and those of mpiJava 1.2. */
@NullMarked
package mpi;

import org.jspecify.annotations.NullMarked;
