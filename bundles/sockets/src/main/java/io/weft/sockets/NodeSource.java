package io.weft.sockets;

import io.weft.Node;
import java.io.IOException;

/** Gives a factory its node when it first needs one, so that ordinary TCP needs no grid. */
interface NodeSource {
  Node get() throws IOException;
}
