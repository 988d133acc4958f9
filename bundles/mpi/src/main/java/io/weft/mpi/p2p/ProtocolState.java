package io.weft.mpi.p2p;

import io.weft.mpi.progress.ProgressEngine;

/** What all peers and channels of one rank share. The lock of {@code progress} guards it. */
record ProtocolState(
    EngineLimits limits, ProgressEngine progress, MessagePools pools, MailboxTable mailboxes) {}
