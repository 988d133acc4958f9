package io.weft.support.link;

import io.weft.internal.text.Text;
import io.weft.spi.Link;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Drives a {@link BlockingLink} after its owner has closed it: sends the buffered output, discards
 * input and checks for delivery. No method blocks.
 */
public final class ClosingLink {
  private final LinkState state;
  private final ReadDirection reader;
  private final WriteDirection writer;
  private final long written;
  private final boolean cutShort;
  private final boolean shutDown;
  private volatile @Nullable String failure;

  ClosingLink(LinkState state, ReadDirection reader, WriteDirection writer) {
    this.state = state;
    this.reader = reader;
    this.writer = writer;
    LinkDirection.lockBoth(reader, writer);
    try {
      written = writer.written;
      cutShort = writer.isCutShort();
      shutDown = writer.isShutDown();
    } finally {
      LinkDirection.unlockBoth(reader, writer);
    }
  }

  /** Returns how many bytes the link took in all. */
  public long written() {
    return written;
  }

  /** Tells whether a write was left unfinished, so that there must be no clean end. */
  public boolean isCutShort() {
    return cutShort;
  }

  /** Tells whether the owner had already asked for the clean end. */
  public boolean isShutDown() {
    return shutDown;
  }

  /** Returns why the link broke, if {@link #advance} has found that it did. */
  public @Nullable String failure() {
    return failure;
  }

  /**
   * Discards the input that has arrived, and sends what the link holds back.
   *
   * @return whether the link itself has {@linkplain Link#confirmed confirmed} all of the output
   */
  public boolean advance(boolean withEnd) {
    LinkDirection.lockBoth(reader, writer);
    try {
      Link link = state.link;
      if (link == null) {
        return false;
      }
      discardInput(link);
      return writer.sendRest(link, withEnd) && link.confirmed();
    } catch (IOException | RuntimeException | LinkageError e) {
      fail(e);
      return false;
    } finally {
      LinkDirection.unlockBoth(reader, writer);
    }
  }

  /** The output may have arrived though the input is broken. */
  private void discardInput(Link link) {
    try {
      if (failure == null) {
        reader.discard(link);
      }
    } catch (IOException | RuntimeException | LinkageError e) {
      fail(e);
    }
  }

  private void fail(Throwable cause) {
    if (failure == null) {
      failure = Text.reason(cause);
    }
  }
}
