/** Helpers for the compressing filters. */
@NullMarked
package io.weft.internal.codec;

import org.jspecify.annotations.NullMarked;
