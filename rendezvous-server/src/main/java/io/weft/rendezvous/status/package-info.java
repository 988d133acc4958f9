/** Collects the status of servers and the paths of nodes, for the status page. */
@NullMarked
package io.weft.rendezvous.status;

import org.jspecify.annotations.NullMarked;
