package io.weft.lab;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** Drops packets between two sites in silence, both ways, until it is closed. */
public final class NetworkPartition implements Closeable {
  private final PacketCounter dropped;

  NetworkPartition(LabHost hub, LabSite one, LabSite other, String match) throws IOException {
    String rule = "iifname %s oifname %s %s";
    dropped =
        new PacketCounter(
            hub,
            "forward",
            List.of(
                rule.formatted(one.hubDevice(), other.hubDevice(), match),
                rule.formatted(other.hubDevice(), one.hubDevice(), match)),
            "drop");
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
