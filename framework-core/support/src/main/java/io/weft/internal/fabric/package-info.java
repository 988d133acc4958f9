/** Adapter discovery and error messages for the fabric drivers. */
@NullMarked
package io.weft.internal.fabric;

import org.jspecify.annotations.NullMarked;
