/**
 * SSH logins through the system's OpenSSH client. One master connection serves all Weft processes
 * of a user on a host, and each tunnel is a Unix socket that the master forwards.
 */
@NullMarked
package io.weft.internal.ssh;

import org.jspecify.annotations.NullMarked;
