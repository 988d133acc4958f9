/** Fair shares of a limit, and retry backoff. */
@NullMarked
package io.weft.internal.limit;

import org.jspecify.annotations.NullMarked;
