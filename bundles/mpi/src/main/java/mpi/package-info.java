/**
 * MPI, with the calls of Open MPI's Java bindings and those of mpiJava 1.2. A call such as {@code
 * Send_init} or {@code Allgather} is the mpiJava 1.2 form of the one with the same letters, {@code
 * sendInit} or {@code allGather}.
 */
@NullMarked
package mpi;

import org.jspecify.annotations.NullMarked;
