/** The state for one peer process: its connects, its shared links and its searches for paths. */
@NullMarked
package io.weft.runtime.session;

import org.jspecify.annotations.NullMarked;
