/** Frames, queues and credit, for layers that read the link below continuously. */
@NullMarked
package io.weft.support.flow;

import org.jspecify.annotations.NullMarked;
