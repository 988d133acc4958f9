/** Starts users' programs, for {@code weft java} and {@code mpirun}. */
@NullMarked
package io.weft.cli.jvm;

import org.jspecify.annotations.NullMarked;
