package io.weft.lab;

import java.io.Closeable;
import java.io.IOException;

/** Silently drops packets between two sites, both ways, until it is closed. */
public final class NetworkPartition implements Closeable {
  private final PacketCounter dropped;

  NetworkPartition(PacketCounter dropped) {
    this.dropped = dropped;
  }

  /** Returns how many it has dropped. */
  public long packets() throws IOException {
    return dropped.packets();
  }

  /** Lets packets pass again. */
  @Override
  public void close() throws IOException {
    dropped.remove();
  }
}
