package io.weft.runtime;

import io.weft.spi.Link;
import io.weft.trust.Credential;
import java.net.InetSocketAddress;

/** A link to the rendezvous at that address, and the ticket that it showed. */
record Dialled(Link link, InetSocketAddress address, Credential server) {}
