package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import io.weft.cli.transfer.Contents.Match;
import io.weft.cli.transfer.Destination.Place;
import io.weft.cli.transfer.Leftovers.Leftover;
import io.weft.cli.transfer.Message.Accept;
import io.weft.cli.transfer.Message.Cancelled;
import io.weft.cli.transfer.Message.Digest;
import io.weft.cli.transfer.Message.End;
import io.weft.cli.transfer.Message.Entry;
import io.weft.cli.transfer.Message.Held;
import io.weft.cli.transfer.Message.Kept;
import io.weft.cli.transfer.Message.Kind;
import io.weft.cli.transfer.Message.Outcome;
import io.weft.cli.transfer.Message.Resume;
import io.weft.cli.transfer.Message.Stored;
import io.weft.cli.transfer.Message.Verdict;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Optional;

/** The receiver's part in one transfer, after the offer. {@link Message} shows the order. */
final class Intake {
  /** A shorter part is sent again, which is quicker than the round trips that continue it. */
  private static final long MIN_RESUMED_BYTES = 128 * 1024;

  private interface Visitor {
    void visit(Entry entry) throws IOException;
  }

  private final Wire wire;
  private final Destination destination;
  private final Storage storage;
  private final Holdings held = new Holdings();

  /** What has been offered and has not yet arrived. */
  private final Tally due = new Tally();

  /** By how much the entries so far would fill the disk in the end, and at most on the way. */
  private long growth;

  private long peak;
  private int cancelled;

  Intake(Wire wire, Destination destination, Storage storage) {
    this.wire = wire;
    this.destination = destination;
    this.storage = storage;
  }

  Summary run(Progress progress) throws IOException {
    readListing(this::consider);
    destination.checkRoom(peak);
    held.writeTo(wire);
    wire.write(new Accept());
    Contents contents = new Contents(due.bytes(), progress);
    if (!held.whole.isEmpty()) {
      readListing(entry -> compare(entry, contents));
    }
    readListing(entry -> store(entry, contents));
    if (cancelled == 0) {
      due.checkAllTaken();
    }
    storage.finish();
    wire.write(new Stored(contents.checksum()));
    return contents.finish(Math.max(cancelled, wire.read().as(Outcome.class).skipped()));
  }

  private void consider(Entry entry) throws IOException {
    int index = due.entries();
    due.add(entry);
    Place place = destination.check(entry);
    destination.checkSpelling(place);
    boolean mayHold = place.explaining(() -> storage.mayHold(place));
    if (!mayHold) {
      storage.checkFree(place);
    }
    if (entry.kind() != Kind.FILE) {
      return;
    }
    boolean canHold = index < Holdings.MAX_ENTRIES;
    long needed = entry.allocated();
    Optional<Leftover> leftover = place.leftovers().longest(entry.name());
    if (canHold && leftover.isPresent() && leftover.get().bytes() >= MIN_RESUMED_BYTES) {
      held.add(new Held(index, false));
      needed -= Math.min(needed, leftover.get().bytes());
    }
    if (canHold && mayHold) {
      held.add(new Held(index, true));
      return;
    }
    // A file that is replaced gives up its room only when the new one is whole.
    peak = Math.max(peak, growth + needed);
    growth += needed - (place.existing() == null ? 0 : place.existing().size());
  }

  private void compare(Entry entry, Contents contents) throws IOException {
    Place place = destination.check(entry);
    if (entry.folder()) {
      return;
    }
    if (entry.kind() != Kind.FILE || !place.explaining(() -> storage.mayHold(place))) {
      throw new IOException(place.shown() + " changed at the receiver; send it again");
    }
    Match match;
    try {
      match = place.explaining(() -> match(place, contents));
    } catch (Cancelled bySender) {
      cancelled++;
      return;
    }
    if (match.complete()) {
      due.take(entry);
      storage.keep(place);
      contents.keep(match.prefix());
    } else {
      storage.checkFree(place);
      destination.checkRoom(entry.allocated());
      wire.write(new Verdict(false));
    }
  }

  private Match match(Place place, Contents contents) throws IOException {
    try (FileChannel file = FileChannel.open(place.path(), READ, NOFOLLOW_LINKS)) {
      return contents.match(
          place.entry().size(),
          Contents.reader(file, () -> new IOException("it shrank while it was compared")),
          this::judge);
    }
  }

  private void store(Entry entry, Contents contents) throws IOException {
    due.take(entry);
    destination.checkFolders(entry);
    Place place = destination.check(entry);
    if (!place.explaining(() -> storage.mayHold(place))) {
      storage.checkFree(place);
    }
    if (entry.folder()) {
      storage.addFolder(place);
    } else if (entry.kind() == Kind.FILE) {
      storeFile(place, contents);
    } else {
      storage.addLink(place);
      contents.countLink();
    }
  }

  private void storeFile(Place place, Contents contents) throws IOException {
    storage.expect(place.entry());
    PartialFile file;
    try {
      file = place.explaining(() -> receiveFile(place, contents));
    } catch (Cancelled bySender) {
      cancelled++;
      return;
    }
    storage.addFile(place, file);
  }

  /** Returns a file that is whole, under its temporary name. */
  private PartialFile receiveFile(Place place, Contents contents) throws IOException {
    boolean resumes = wire.takeIf(Resume.class);
    PartialFile file = storage.open(place, resumes);
    try {
      Prefix start = resumes ? resume(place.entry(), file, contents) : Prefix.EMPTY;
      Prefix whole =
          contents.copy(
              start, place.entry().size(), chunk -> Extents.decode(wire, chunk, file), _ -> {});
      if (!whole.hex().equals(wire.read().as(Digest.class).sha256())) {
        file.discard();
        throw new IOException("its checksum does not match; send it again");
      }
      file.finish();
      contents.count(whole);
      return file;
    } catch (IOException | RuntimeException e) {
      // The start of a file that has changed can serve again only in whole blocks.
      if (e instanceof Cancelled && file.size() < Contents.BLOCK_BYTES) {
        file.discard();
      }
      file.close();
      throw e;
    }
  }

  private Prefix resume(Entry entry, PartialFile file, Contents contents) throws IOException {
    long kept = Math.min(file.size(), entry.size());
    wire.write(new Kept(kept));
    wire.flush();
    Match match = contents.match(kept, file::read, this::judge);
    if (!match.complete()) {
      wire.write(new Verdict(false));
    }
    file.cut(match.prefix().bytes());
    return match.prefix();
  }

  /** Confirms a match. A difference is the caller's to tell, since it may refuse instead. */
  private boolean judge(Prefix mine) throws IOException {
    if (!wire.read().as(Digest.class).sha256().equals(mine.hex())) {
      return false;
    }
    wire.write(new Verdict(true));
    if (mine.bytes() >= Contents.BLOCK_BYTES) {
      wire.flush(); // so that the sender reads the next block while this end does
    }
    return true;
  }

  private void readListing(Visitor visitor) throws IOException {
    destination.rewind();
    for (Message message = wire.read(); !(message instanceof End); message = wire.read()) {
      visitor.visit(message.as(Entry.class));
    }
  }
}
