package io.weft.rendezvous;

import io.weft.bootstrap.Bytes;

/**
 * One write to a slot of a server's table. A server signs its own rows when it first sends them,
 * and until then their signature is empty.
 */
record TableRow(int slot, long version, Fact fact, Bytes signature) {
  /** The slot of the {@link Fact.Neighbours}. Every other slot has a {@link Fact.Holder}. */
  static final int NEIGHBOURS_SLOT = 0;

  /** The most rows in all tables together, and so the highest slot. */
  static final int MAX_ROWS = 1_000_000;
}
