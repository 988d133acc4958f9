package io.weft.runtime.bootstrap;

import io.weft.spi.Link;
import io.weft.trust.Credential;
import java.net.InetSocketAddress;

/** An authenticated link to the rendezvous at {@code address}, and the server's ticket. */
public record RendezvousLink(Link link, InetSocketAddress address, Credential server) {}
