/** The {@code mux} component: many streams on one link. */
@NullMarked
package io.weft.component.mux;

import org.jspecify.annotations.NullMarked;
