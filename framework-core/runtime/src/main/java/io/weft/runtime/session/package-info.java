/** Ties together the negotiations, shared links and control channel of one peer. */
@NullMarked
package io.weft.runtime.session;

import org.jspecify.annotations.NullMarked;
