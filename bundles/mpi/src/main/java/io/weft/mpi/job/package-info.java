/** The processes of an MPI job: how they find each other, and how they end together. */
@NullMarked
package io.weft.mpi.job;

import org.jspecify.annotations.NullMarked;
