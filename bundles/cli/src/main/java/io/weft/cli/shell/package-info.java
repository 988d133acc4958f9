/** Output formatting, logging and operating system calls that the commands share. */
@NullMarked
package io.weft.cli.shell;

import org.jspecify.annotations.NullMarked;
