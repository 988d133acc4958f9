package io.weft.support.link;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@link BlockingLink} as a plain link, whose lender may close it under the borrower. */
final class LentLink implements Link {
  private final BlockingLink link;
  private volatile @Nullable Watch reader;
  private volatile @Nullable Watch writer;

  LentLink(BlockingLink link) {
    this.link = link;
  }

  /** A selector does not wake when its channel is closed. */
  void wakeBorrower() {
    Stream.of(reader, writer).filter(Objects::nonNull).forEach(Watch::wake);
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    return link.tryRead(dst);
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    return link.tryWrite(src);
  }

  @Override
  public boolean flush() throws IOException {
    return link.tryFlush();
  }

  @Override
  public void closeWrite() throws IOException {
    link.queueEnd();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) {
    if (direction == Direction.READ) {
      reader = watch;
      return link.reader.ready(watch);
    }
    writer = watch;
    return link.writer.ready(watch);
  }

  @Override
  public void close() {
    link.close();
  }
}
