/** Helpers for compression and hashing. */
@NullMarked
package io.weft.internal.codec;

import org.jspecify.annotations.NullMarked;
