/** The messages between servers, and their wire format. */
@NullMarked
package io.weft.rendezvous.message;

import org.jspecify.annotations.NullMarked;
