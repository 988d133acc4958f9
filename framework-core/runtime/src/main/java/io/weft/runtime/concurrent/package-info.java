/** The clock, queue and future helpers that the other packages share. */
@NullMarked
package io.weft.runtime.concurrent;

import org.jspecify.annotations.NullMarked;
