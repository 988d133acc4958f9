/** Waiting for links, one or many, and the socket and TLS links that several parts need. */
@NullMarked
package io.weft.support.link;

import org.jspecify.annotations.NullMarked;
