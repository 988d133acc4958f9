package io.weft.mpi.p2p;

import java.util.List;

/**
 * One group of a context.
 *
 * @param peers its members by rank
 * @param mailboxes the number of each member's first mailbox for the context
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record PeerGroup(List<RankPeer> peers, int[] mailboxes) {}
