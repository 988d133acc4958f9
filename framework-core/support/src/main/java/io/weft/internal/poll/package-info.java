/** Waiting for I/O readiness: spinning, shared selectors and native descriptors. */
@NullMarked
package io.weft.internal.poll;

import org.jspecify.annotations.NullMarked;
