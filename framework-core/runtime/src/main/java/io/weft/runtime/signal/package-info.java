/** The signalling protocol: its messages, errors, keys and channel interface. */
@NullMarked
package io.weft.runtime.signal;

import org.jspecify.annotations.NullMarked;
