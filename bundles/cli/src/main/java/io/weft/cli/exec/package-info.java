/** Remote commands ({@code weft exec}), and the child processes and terminals that they need. */
@NullMarked
package io.weft.cli.exec;

import org.jspecify.annotations.NullMarked;
