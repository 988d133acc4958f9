/** What the command prints, and what it asks of the system that started it. */
@NullMarked
package io.weft.cli.shell;

import org.jspecify.annotations.NullMarked;
