/** The node that the adapters of one process share. */
@NullMarked
package io.weft.support;

import org.jspecify.annotations.NullMarked;
