/** {@code weft demo}, with and without {@code --sites}, and its child processes. */
@NullMarked
package io.weft.cli.demo;

import org.jspecify.annotations.NullMarked;
