/** The {@code unix} driver. */
@NullMarked
package io.weft.component.unix;

import org.jspecify.annotations.NullMarked;
