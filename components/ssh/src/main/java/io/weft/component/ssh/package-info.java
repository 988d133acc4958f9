/**
 * The {@code ssh} driver. The system's OpenSSH client holds one login as a master connection, and
 * each link is a Unix socket that the master forwards to the destination.
 */
@NullMarked
package io.weft.component.ssh;

import org.jspecify.annotations.NullMarked;
