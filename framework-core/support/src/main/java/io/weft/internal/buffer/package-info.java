/** Queues, pools and wake-ups for links that buffer in memory. */
@NullMarked
package io.weft.internal.buffer;

import org.jspecify.annotations.NullMarked;
