/** Shared links and replaceable paths: the stacks below layers that share or move. */
@NullMarked
package io.weft.runtime.branch;

import org.jspecify.annotations.NullMarked;
