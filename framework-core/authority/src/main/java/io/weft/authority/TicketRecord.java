package io.weft.authority;

import io.weft.trust.Grant;
import java.time.Instant;
import java.util.Optional;

/**
 * The record of one issued ticket in a grid's folder.
 *
 * @param revoked when it was revoked, if it was
 */
public record TicketRecord(
    String id,
    Grant grant,
    String owner,
    Instant issued,
    Instant expires,
    Optional<Instant> revoked) {}
