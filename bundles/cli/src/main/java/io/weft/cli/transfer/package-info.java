/** File transfer over one connection, for {@code weft send} and {@code weft receive}. */
@NullMarked
package io.weft.cli.transfer;

import org.jspecify.annotations.NullMarked;
