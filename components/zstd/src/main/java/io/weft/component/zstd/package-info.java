/** The {@code zstd} filter. */
@NullMarked
package io.weft.component.zstd;

import org.jspecify.annotations.NullMarked;
