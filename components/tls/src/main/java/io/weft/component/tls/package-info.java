/** The {@code tls} filter. */
@NullMarked
package io.weft.component.tls;

import org.jspecify.annotations.NullMarked;
