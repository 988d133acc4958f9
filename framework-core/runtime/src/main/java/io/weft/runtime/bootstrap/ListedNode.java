package io.weft.runtime.bootstrap;

import io.weft.Member;
import io.weft.bootstrap.BootstrapMessage.Entry;
import java.net.Inet4Address;
import java.time.Instant;

/** An entry of the rendezvous's list, as the application sees it. */
record ListedNode(Entry entry) implements Member {
  @Override
  public String name() {
    return entry.name().toString();
  }

  @Override
  public String address() {
    return entry.address();
  }

  @Override
  public Instant since() {
    return entry.since();
  }

  @Override
  public String owner() {
    return entry.owner();
  }

  @Override
  public Inet4Address virtualAddress() {
    return entry.virtualAddress();
  }

  /** Returns whether the other entry is of the same process, which may have registered again. */
  boolean isSameNode(Entry other) {
    return entry.incarnation() == other.incarnation()
        && entry.virtualAddress().equals(other.virtualAddress())
        && entry.owner().equals(other.owner());
  }

  @Override
  public String toString() {
    return name();
  }
}
