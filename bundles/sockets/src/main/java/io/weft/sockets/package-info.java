/** Socket factories for grid names, and RMI on them. */
@NullMarked
package io.weft.sockets;

import org.jspecify.annotations.NullMarked;
