package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import io.weft.cli.transfer.ContentCopier.Match;
import io.weft.cli.transfer.Destination.Place;
import io.weft.cli.transfer.PartialFileIndex.Partial;
import io.weft.cli.transfer.TransferMessage.Accept;
import io.weft.cli.transfer.TransferMessage.Cancelled;
import io.weft.cli.transfer.TransferMessage.CompareResult;
import io.weft.cli.transfer.TransferMessage.Digest;
import io.weft.cli.transfer.TransferMessage.End;
import io.weft.cli.transfer.TransferMessage.Entry;
import io.weft.cli.transfer.TransferMessage.Held;
import io.weft.cli.transfer.TransferMessage.Kept;
import io.weft.cli.transfer.TransferMessage.Kind;
import io.weft.cli.transfer.TransferMessage.Outcome;
import io.weft.cli.transfer.TransferMessage.Resume;
import io.weft.cli.transfer.TransferMessage.Stored;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Optional;

/** The receiver's side of one transfer. {@link TransferMessage} describes the protocol. */
final class ReceiveSession {
  private interface Visitor {
    void visit(Entry entry) throws IOException;
  }

  private final TransferChannel channel;
  private final Destination destination;
  private final BatchWriter writer;
  private final ExistingFiles held = new ExistingFiles();

  /** What has been offered and has not yet arrived. */
  private final OfferTotals remaining = new OfferTotals();

  /** The disk space that the entries so far will add: in the end, and at the peak. */
  private long growth;

  private long peak;
  private int cancelled;

  ReceiveSession(TransferChannel channel, Destination destination, BatchWriter writer) {
    this.channel = channel;
    this.destination = destination;
    this.writer = writer;
  }

  TransferSummary run(TransferListener progress) throws IOException {
    readListing(this::checkOffered);
    destination.checkFreeSpace(peak);
    held.writeTo(channel);
    channel.write(new Accept());
    ContentCopier contents = new ContentCopier(remaining.bytes(), progress);
    if (!held.whole.isEmpty()) {
      readListing(entry -> compare(entry, contents));
    }
    readListing(entry -> store(entry, contents));
    if (cancelled == 0) {
      remaining.checkAllTaken();
    }
    writer.finish();
    channel.write(new Stored(contents.checksum(), writer.warnings()));
    return contents.finish(Math.max(cancelled, channel.read().as(Outcome.class).skipped()));
  }

  private void checkOffered(Entry entry) throws IOException {
    int index = remaining.entries();
    remaining.add(entry);
    Place place = destination.check(entry);
    destination.checkCaseConflict(place);
    boolean mayHold = place.attempt(() -> writer.mayHold(place));
    if (!mayHold) {
      writer.checkFree(place);
    }
    if (entry.kind() != Kind.FILE) {
      return;
    }
    boolean canHold = index < Held.MAX_ENTRIES;
    long needed = entry.allocated();
    Optional<Partial> partial = place.partials().longest(entry.name());
    if (canHold && partial.isPresent() && partial.get().bytes() >= PartialFile.MIN_RESUMED_BYTES) {
      held.add(new Held(index, false));
      needed -= Math.min(needed, partial.get().bytes());
    }
    if (canHold && mayHold) {
      held.add(new Held(index, true));
      return;
    }
    // A replaced file frees its space only when the new one is complete.
    peak = Math.max(peak, growth + needed);
    growth += needed - (place.existing() == null ? 0 : place.existing().size());
  }

  private void compare(Entry entry, ContentCopier contents) throws IOException {
    Place place = destination.check(entry);
    if (entry.folder()) {
      return;
    }
    if (entry.kind() != Kind.FILE || !place.attempt(() -> writer.mayHold(place))) {
      throw new IOException(place.shown() + " changed at the receiver; send it again");
    }
    Match match;
    try {
      match = place.attempt(() -> match(place, contents));
    } catch (Cancelled bySender) {
      cancelled++;
      return;
    }
    if (match.complete()) {
      remaining.take(entry);
      writer.keep(place);
      contents.keep(match.prefix());
    } else {
      writer.checkFree(place);
      destination.checkFreeSpace(entry.allocated());
      channel.write(new CompareResult(false));
    }
  }

  private Match match(Place place, ContentCopier contents) throws IOException {
    try (FileChannel file = FileChannel.open(place.path(), READ, NOFOLLOW_LINKS)) {
      return contents.match(
          place.entry().size(),
          ContentCopier.reader(file, () -> new IOException("it shrank while it was compared")),
          this::confirmMatch);
    }
  }

  private void store(Entry entry, ContentCopier contents) throws IOException {
    remaining.take(entry);
    Place place = destination.checkForWriting(entry);
    if (!place.attempt(() -> writer.mayHold(place))) {
      writer.checkFree(place);
    }
    if (entry.folder()) {
      writer.addFolder(place);
    } else if (entry.kind() == Kind.FILE) {
      storeFile(place, contents);
    } else {
      writer.addLink(place);
      contents.countLink();
    }
  }

  private void storeFile(Place place, ContentCopier contents) throws IOException {
    writer.commitIfLarge(place.entry());
    PartialFile file;
    try {
      file = place.attempt(() -> receiveFile(place, contents));
    } catch (Cancelled bySender) {
      cancelled++;
      return;
    }
    writer.addFile(place, file);
  }

  /** Returns a file that is whole, under its temporary name. */
  private PartialFile receiveFile(Place place, ContentCopier contents) throws IOException {
    boolean resumes = channel.takeIf(Resume.class);
    PartialFile file = writer.open(place, resumes);
    try {
      PrefixDigest start = resumes ? resume(place.entry(), file, contents) : PrefixDigest.EMPTY;
      PrefixDigest whole =
          contents.copy(
              start, place.entry().size(), chunk -> Extents.decode(channel, chunk, file), _ -> {});
      if (!whole.hex().equals(channel.read().as(Digest.class).sha256())) {
        file.discard();
        throw new IOException("its checksum does not match; send it again");
      }
      file.finish();
      contents.count(whole);
      return file;
    } catch (IOException | RuntimeException e) {
      // If the source has changed, only whole blocks of the partial file can be reused.
      if (e instanceof Cancelled && file.size() < ContentCopier.BLOCK_BYTES) {
        file.discard();
      }
      file.close();
      throw e;
    }
  }

  private PrefixDigest resume(Entry entry, PartialFile file, ContentCopier contents)
      throws IOException {
    long kept = Math.min(file.size(), entry.size());
    channel.write(new Kept(kept));
    channel.flush();
    Match match = contents.match(kept, file::read, this::confirmMatch);
    if (!match.complete()) {
      channel.write(new CompareResult(false));
    }
    file.truncate(match.prefix().bytes());
    return match.prefix();
  }

  /** Confirms a match. The caller reports a difference, since it may send a refusal instead. */
  private boolean confirmMatch(PrefixDigest mine) throws IOException {
    if (!channel.read().as(Digest.class).sha256().equals(mine.hex())) {
      return false;
    }
    channel.write(new CompareResult(true));
    if (mine.bytes() >= ContentCopier.BLOCK_BYTES) {
      channel.flush(); // so that the sender reads the next block while this end does
    }
    return true;
  }

  private void readListing(Visitor visitor) throws IOException {
    destination.rewind();
    for (TransferMessage message = channel.read();
        !(message instanceof End);
        message = channel.read()) {
      visitor.visit(message.as(Entry.class));
    }
  }
}
