/** Listening, dialling and authentication for drivers over TCP. */
@NullMarked
package io.weft.support.dial;

import org.jspecify.annotations.NullMarked;
