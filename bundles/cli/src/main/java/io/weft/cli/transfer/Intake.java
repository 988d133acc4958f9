package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import io.weft.cli.transfer.Contents.Judge;
import io.weft.cli.transfer.Contents.Match;
import io.weft.cli.transfer.Destination.Place;
import io.weft.cli.transfer.Leftovers.Leftover;
import io.weft.cli.transfer.Message.Accept;
import io.weft.cli.transfer.Message.Digest;
import io.weft.cli.transfer.Message.End;
import io.weft.cli.transfer.Message.Entry;
import io.weft.cli.transfer.Message.Held;
import io.weft.cli.transfer.Message.Kept;
import io.weft.cli.transfer.Message.Stored;
import io.weft.cli.transfer.Message.Verdict;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The receiver's part in one transfer, after the offer. {@link Message} shows the order. */
final class Intake {
  private interface Visitor {
    void visit(int index, Entry entry) throws IOException;
  }

  private final Wire wire;
  private final Destination destination;
  private final boolean continues;
  private final Tally offer = new Tally();
  private final Holdings held = new Holdings();

  /** By how much the entries so far would fill the disk in the end, and at most on the way. */
  private long growth;

  private long peak;

  /** Takes whether the sender can continue a transfer, which an older one cannot. */
  Intake(Wire wire, Destination destination, boolean continues) {
    this.wire = wire;
    this.destination = destination;
    this.continues = continues;
  }

  Summary run(Progress progress) throws IOException {
    readListing(this::consider);
    destination.checkRoom(peak);
    held.writeTo(wire);
    wire.write(new Accept());
    Contents contents = new Contents(offer.bytes(), progress);
    if (!held.whole.isEmpty()) {
      readListingAgain((index, entry) -> compare(index, entry, contents));
    }
    readListingAgain((index, entry) -> store(index, entry, contents));
    destination.leaveTo(0);
    Summary summary = contents.finish();
    wire.write(new Stored(summary.checksum()));
    wire.flush();
    return summary;
  }

  private void consider(int index, Entry entry) throws IOException {
    offer.add(entry);
    Place place = destination.preview(entry);
    if (entry.folder()) {
      return;
    }
    boolean canHold = continues && index < Holdings.MAX_ENTRIES;
    long needed = entry.size();
    Optional<Leftover> leftover = place.leftovers().longest(entry.name());
    if (canHold && leftover.isPresent()) {
      held.add(new Held(index, false));
      needed -= Math.min(needed, leftover.get().bytes());
    }
    if (canHold && place.mayHold()) {
      held.add(new Held(index, true));
      return;
    }
    destination.checkFree(entry, place);
    // A file that is replaced gives up its room only when the new one is whole.
    peak = Math.max(peak, growth + needed);
    growth += needed - place.takenBytes();
  }

  private void compare(int index, Entry entry, Contents contents) throws IOException {
    Place place = destination.preview(entry);
    if (!held.whole.get(index)) {
      return;
    }
    if (entry.folder() || !place.mayHold()) {
      throw Tally.changed();
    }
    Match match =
        destination.explaining(
            entry, () -> match(place.path(), entry.size(), contents, this::judge));
    if (match.complete()) {
      contents.keep(match.prefix());
    } else {
      held.whole.clear(index);
      destination.checkFree(entry, place);
      destination.checkRoom(entry.size());
      wire.write(new Verdict(false));
    }
  }

  private void store(int index, Entry entry, Contents contents) throws IOException {
    Place place = destination.enter(entry);
    if (entry.folder()) {
      return;
    }
    if (held.whole.get(index)) {
      if (!place.mayHold()) {
        throw Tally.changed();
      }
    } else {
      if (!continues || !place.mayHold()) {
        destination.checkFree(entry, place);
      }
      destination.explaining(
          entry, () -> receiveFile(entry, place, held.partial.get(index), contents));
    }
    place.leftovers().remove(entry.name());
  }

  private Prefix receiveFile(Entry entry, Place place, boolean partial, Contents contents)
      throws IOException {
    Path temporary = place.leftovers().newPath(entry.name());
    Optional<Leftover> leftover =
        partial ? place.leftovers().longest(entry.name()) : Optional.empty();
    try (PartialFile file =
        leftover.isPresent()
            ? PartialFile.adopt(leftover.get().path(), temporary, entry)
            : PartialFile.create(temporary, entry)) {
      Prefix start = Prefix.EMPTY;
      if (partial) {
        long kept = Math.min(file.size(), entry.size());
        wire.write(new Kept(kept));
        wire.flush();
        Match match = contents.match(kept, file::read, this::judge);
        if (!match.complete()) {
          wire.write(new Verdict(false));
        }
        start = match.prefix();
        file.cut(start.bytes());
      }
      Prefix whole = contents.copy(start, entry.size(), wire::readFully, file::write);
      if (!whole.hex().equals(wire.read().as(Digest.class).sha256())) {
        file.discard();
        throw new IOException("its checksum does not match; send it again");
      }
      try {
        file.publish(place.path(), destination.overwrites());
      } catch (FileAlreadyExistsException e) {
        // An earlier run of this transfer may have stored it since the offer.
        if (!continues || !holds(place.path(), whole, contents)) {
          throw e;
        }
      }
      return whole;
    }
  }

  private static Match match(Path path, long size, Contents contents, Judge judge)
      throws IOException {
    try (FileChannel file = FileChannel.open(path, READ, NOFOLLOW_LINKS)) {
      return contents.match(size, Contents.reader(file, Tally::changed), judge);
    }
  }

  private static boolean holds(Path path, Prefix whole, Contents contents) throws IOException {
    return Files.isRegularFile(path, NOFOLLOW_LINKS)
        && Files.size(path) == whole.bytes()
        && match(path, whole.bytes(), contents, _ -> true).prefix().hex().equals(whole.hex());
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
    int index = 0;
    for (Message message = wire.read(); !(message instanceof End); message = wire.read()) {
      visitor.visit(index++, message.as(Entry.class));
    }
  }

  private void readListingAgain(Visitor visitor) throws IOException {
    destination.rewind();
    Tally left = offer.copy();
    readListing(
        (index, entry) -> {
          left.take(entry);
          visitor.visit(index, entry);
        });
    left.checkAllTaken();
  }
}
