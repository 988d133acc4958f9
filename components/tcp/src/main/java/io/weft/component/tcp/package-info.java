/** The {@code tcp} driver. */
@NullMarked
package io.weft.component.tcp;

import org.jspecify.annotations.NullMarked;
