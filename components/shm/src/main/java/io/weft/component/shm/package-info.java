/** The {@code shm} driver. */
@NullMarked
package io.weft.component.shm;

import org.jspecify.annotations.NullMarked;
