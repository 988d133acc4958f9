/**
 * One-sided access to other ranks' memory, as requests and replies on the point-to-point engine.
 */
@NullMarked
package io.weft.mpi.window;

import org.jspecify.annotations.NullMarked;
