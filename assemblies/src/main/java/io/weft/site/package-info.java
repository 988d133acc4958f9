/** Site files: reading them, and the decisions that a node takes from one. */
@NullMarked
package io.weft.site;

import org.jspecify.annotations.NullMarked;
