/** Loading and calling C libraries. */
@NullMarked
package io.weft.support.foreign;

import org.jspecify.annotations.NullMarked;
