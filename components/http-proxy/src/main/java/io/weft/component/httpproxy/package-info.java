/** The {@code http-proxy} driver: a path through an HTTP proxy. */
@NullMarked
package io.weft.component.httpproxy;

import org.jspecify.annotations.NullMarked;
