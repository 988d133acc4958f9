/** Native memory, C structs and the C library. */
@NullMarked
package io.weft.internal.ffi;

import org.jspecify.annotations.NullMarked;
