/** The {@code reverse} driver. */
@NullMarked
package io.weft.component.reverse;

import org.jspecify.annotations.NullMarked;
