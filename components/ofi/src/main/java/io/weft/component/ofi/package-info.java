/** Fabrics through libfabric. */
@NullMarked
package io.weft.component.ofi;

import org.jspecify.annotations.NullMarked;
