package io.weft.support.link;

import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import java.io.IOException;

/**
 * A link that may cross a proxy. A proxy that cannot write to one side drops what it has yet to
 * read from there. So even a few bytes are safe only once the other end has ended its stream too.
 */
public final class ProxiedLink extends FilterLink {
  private volatile boolean endDeferred;

  /** Takes over the link to the proxy, or from it. */
  public ProxiedLink(Link below) {
    super(below);
  }

  @Override
  public boolean deferEnd() throws IOException {
    endDeferred = below.deferEnd();
    return endDeferred;
  }

  @Override
  public boolean linger() throws IOException {
    return !endDeferred && below.linger();
  }
}
