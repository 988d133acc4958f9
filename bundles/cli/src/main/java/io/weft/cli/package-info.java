/** The {@code weft} command. Nothing here is an API. */
@NullMarked
package io.weft.cli;

import org.jspecify.annotations.NullMarked;
