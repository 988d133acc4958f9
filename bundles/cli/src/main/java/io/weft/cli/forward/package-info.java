/** Port forwarding, for {@code weft expose}, {@code forward} and {@code proxy}. */
@NullMarked
package io.weft.cli.forward;

import org.jspecify.annotations.NullMarked;
