/** What every part of the server uses: authenticated connections, limits, logs and threads. */
@NullMarked
package io.weft.rendezvous.connection;

import org.jspecify.annotations.NullMarked;
