/** Blocking calls and polling for links, and the socket and TLS links. */
@NullMarked
package io.weft.support.link;

import org.jspecify.annotations.NullMarked;
