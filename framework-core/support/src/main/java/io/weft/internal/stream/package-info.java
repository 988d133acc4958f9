/** The protocol of offsets, acknowledgements and credit that lets a stream outlive a link. */
@NullMarked
package io.weft.internal.stream;

import org.jspecify.annotations.NullMarked;
