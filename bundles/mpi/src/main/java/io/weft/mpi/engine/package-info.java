/** Point-to-point messages between ranks: connections, matching and progress. */
@NullMarked
package io.weft.mpi.engine;

import org.jspecify.annotations.NullMarked;
