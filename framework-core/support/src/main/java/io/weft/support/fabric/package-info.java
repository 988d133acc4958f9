/** What the drivers for fast fabrics share. */
@NullMarked
package io.weft.support.fabric;

import org.jspecify.annotations.NullMarked;
