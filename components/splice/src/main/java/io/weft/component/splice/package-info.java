/** The {@code splice} driver: TCP simultaneous open. */
@NullMarked
package io.weft.component.splice;

import org.jspecify.annotations.NullMarked;
