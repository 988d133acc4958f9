/** {@code weft init --ssh} and {@code weft down --ssh}: a personal grid behind an SSH host. */
@NullMarked
package io.weft.cli.setup;

import org.jspecify.annotations.NullMarked;
