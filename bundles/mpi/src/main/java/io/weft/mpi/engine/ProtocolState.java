package io.weft.mpi.engine;

/** What all peers and channels of one rank share. The lock of {@code progress} guards it. */
record ProtocolState(Limits limits, Progress progress, Stock pools, Mailboxes mailboxes) {}
