/** The {@code socks} driver: a path through a SOCKS5 proxy. */
@NullMarked
package io.weft.component.socks;

import org.jspecify.annotations.NullMarked;
