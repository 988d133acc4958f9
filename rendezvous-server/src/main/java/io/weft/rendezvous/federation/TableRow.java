package io.weft.rendezvous.federation;

import io.weft.bootstrap.Bytes;

/**
 * One write to a slot of a server's table. A server signs its own rows when it first sends them,
 * and until then their signature is empty.
 */
public record TableRow(int slot, long version, RowValue value, Bytes signature) {
  /** The slot of the {@link RowValue.Neighbours}. */
  public static final int NEIGHBOURS_SLOT = 0;

  /** The slot of the {@link RowValue.Rulings}. Every higher slot has a registration. */
  public static final int RULINGS_SLOT = 1;

  /** The most rows in all tables together, and so the highest slot. */
  public static final int MAX_ROWS = 1_000_000;
}
