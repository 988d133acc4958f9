/** What the drivers over TCP share: listening, dialling, and proving who is there. */
@NullMarked
package io.weft.support.dial;

import org.jspecify.annotations.NullMarked;
