/** Frames, queues and credit, for layers that read the link below on a thread of their own. */
@NullMarked
package io.weft.support.flow;

import org.jspecify.annotations.NullMarked;
