/** The filter for Java deserialization. */
@NullMarked
package io.weft.internal.serial;

import org.jspecify.annotations.NullMarked;
