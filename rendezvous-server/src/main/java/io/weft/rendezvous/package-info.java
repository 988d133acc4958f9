/** The server that registers nodes, routes their bootstrap messages and relays links. */
@NullMarked
package io.weft.rendezvous;

import org.jspecify.annotations.NullMarked;
