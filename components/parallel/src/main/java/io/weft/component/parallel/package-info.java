/** The {@code parallel} component: one stream striped over several links. */
@NullMarked
package io.weft.component.parallel;

import org.jspecify.annotations.NullMarked;
