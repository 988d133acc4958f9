package io.weft;

import java.time.Instant;

/**
 * A registered node, as the rendezvous reports it.
 *
 * @param name its {@code NAME.SITE}
 * @param address the {@code HOST:PORT} from which it reached the rendezvous
 * @param since when it registered
 */
public record Member(String name, String address, Instant since) {}
