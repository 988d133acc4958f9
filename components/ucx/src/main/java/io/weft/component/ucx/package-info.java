/** Fabrics through UCX. */
@NullMarked
package io.weft.component.ucx;

import org.jspecify.annotations.NullMarked;
