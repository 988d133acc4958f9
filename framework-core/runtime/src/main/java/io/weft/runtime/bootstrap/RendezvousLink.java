package io.weft.runtime.bootstrap;

import io.weft.spi.Link;
import io.weft.trust.Credential;
import java.net.InetSocketAddress;

/** A link to the rendezvous at that address, and the ticket that it showed. */
public record RendezvousLink(Link link, InetSocketAddress address, Credential server) {}
