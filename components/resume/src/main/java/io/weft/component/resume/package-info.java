/** The {@code resume} component: a stream that outlives its paths. */
@NullMarked
package io.weft.component.resume;

import org.jspecify.annotations.NullMarked;
