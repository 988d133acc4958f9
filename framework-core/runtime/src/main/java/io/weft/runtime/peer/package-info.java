/** What a node knows of one peer process: credentials, location and control channel. */
@NullMarked
package io.weft.runtime.peer;

import org.jspecify.annotations.NullMarked;
