package io.weft.support.link;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Presents a {@link BlockingLink} as a plain {@link Link}. Its owner may close it while the
 * borrower is using it.
 */
final class BorrowedLink implements Link {
  private final ReadDirection reader;
  private final WriteDirection writer;
  private final Runnable onClose;
  private volatile @Nullable Watch readerWatch;
  private volatile @Nullable Watch writerWatch;

  BorrowedLink(ReadDirection reader, WriteDirection writer, Runnable onClose) {
    this.reader = reader;
    this.writer = writer;
    this.onClose = onClose;
  }

  /** Returns null once the owner has closed it, though not at once. */
  @Nullable Link inner() {
    return reader.state.link;
  }

  /** A selector does not wake when its channel is closed. */
  void wakeBorrower() {
    Stream.of(readerWatch, writerWatch).filter(Objects::nonNull).forEach(Watch::wake);
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    return reader.tryRead(dst);
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    return writer.tryWrite(src);
  }

  @Override
  public boolean flush() throws IOException {
    return writer.tryFlush();
  }

  @Override
  public void closeWrite() throws IOException {
    writer.queueEnd();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) {
    if (direction == Direction.READ) {
      readerWatch = watch;
      return reader.ready(watch);
    }
    writerWatch = watch;
    return writer.ready(watch);
  }

  @Override
  public void close() {
    onClose.run();
  }
}
