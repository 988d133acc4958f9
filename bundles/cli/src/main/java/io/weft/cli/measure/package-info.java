/** Times a connection, for {@code weft ping}, {@code perf} and {@code demo}. */
@NullMarked
package io.weft.cli.measure;

import org.jspecify.annotations.NullMarked;
