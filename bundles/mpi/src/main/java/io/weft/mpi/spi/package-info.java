/**
 * What a plug-in needs to offer algorithms for collective operations. Start at {@link Algorithm}.
 */
@NullMarked
package io.weft.mpi.spi;

import org.jspecify.annotations.NullMarked;
