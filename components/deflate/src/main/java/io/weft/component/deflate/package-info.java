/** The {@code deflate} filter. */
@NullMarked
package io.weft.component.deflate;

import org.jspecify.annotations.NullMarked;
