/** The {@code lz4} filter. */
@NullMarked
package io.weft.component.lz4;

import org.jspecify.annotations.NullMarked;
