/** The {@code lz4} filter. Only {@code Lz4Codec} and {@code Lz4Filter} know of LZ4. */
@NullMarked
package io.weft.component.lz4;

import org.jspecify.annotations.NullMarked;
