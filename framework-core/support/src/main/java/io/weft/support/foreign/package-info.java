/** Calls into C libraries, and their structs. */
@NullMarked
package io.weft.support.foreign;

import org.jspecify.annotations.NullMarked;
