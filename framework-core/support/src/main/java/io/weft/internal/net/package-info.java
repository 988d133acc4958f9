/** Addresses, ports and plain TCP sockets. */
@NullMarked
package io.weft.internal.net;

import org.jspecify.annotations.NullMarked;
