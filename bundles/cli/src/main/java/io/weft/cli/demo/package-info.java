/** The two stories of {@code weft demo}, and their processes. */
@NullMarked
package io.weft.cli.demo;

import org.jspecify.annotations.NullMarked;
