/** Authenticated connections, and the logs and threads that every part of the server uses. */
@NullMarked
package io.weft.rendezvous.connection;

import org.jspecify.annotations.NullMarked;
