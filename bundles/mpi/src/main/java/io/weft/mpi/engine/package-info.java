/** One rank's engine, and the communication contexts behind its communicators. */
@NullMarked
package io.weft.mpi.engine;

import org.jspecify.annotations.NullMarked;
