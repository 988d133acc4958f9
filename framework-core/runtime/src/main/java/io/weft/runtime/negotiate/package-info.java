/** Opens one stack at both ends, from the proposal to the commit. */
@NullMarked
package io.weft.runtime.negotiate;

import org.jspecify.annotations.NullMarked;
