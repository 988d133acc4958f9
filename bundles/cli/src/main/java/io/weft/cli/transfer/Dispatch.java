package io.weft.cli.transfer;

import io.weft.cli.transfer.Contents.Step;
import io.weft.cli.transfer.Message.Accept;
import io.weft.cli.transfer.Message.Cancel;
import io.weft.cli.transfer.Message.Digest;
import io.weft.cli.transfer.Message.End;
import io.weft.cli.transfer.Message.Entry;
import io.weft.cli.transfer.Message.Held;
import io.weft.cli.transfer.Message.Kept;
import io.weft.cli.transfer.Message.Kind;
import io.weft.cli.transfer.Message.Offer;
import io.weft.cli.transfer.Message.Outcome;
import io.weft.cli.transfer.Message.Refused;
import io.weft.cli.transfer.Message.Resume;
import io.weft.cli.transfer.Message.Stored;
import io.weft.cli.transfer.Message.Verdict;
import io.weft.cli.transfer.Source.Item;
import io.weft.cli.transfer.SourceFile.Unreadable;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** The sender's part in one transfer. {@link Message} shows the order. */
final class Dispatch {
  /** Files are compared this many to a round trip. Their verdicts fit in any link's buffer. */
  private static final int MAX_UNANSWERED = 512;

  /** The receiver's reason. */
  static final class Refusal extends IOException {
    private static final long serialVersionUID = 1;

    Refusal(Refused refused) {
      super(Text.printable(refused.reason()));
    }
  }

  /** A whole file whose digest has gone out. */
  private record Question(Item item, Prefix whole) {}

  private final Wire wire;
  private final Source source;
  private final Progress progress;
  private final Holdings held = new Holdings();
  private final Queue<Question> unanswered = new ArrayDeque<>();
  private long unansweredBytes;

  /** Why a file with several names could not be sent, by its link ID. */
  private final Map<Long, String> failedLinks = new HashMap<>();

  Dispatch(Wire wire, Selection selection, Progress progress) {
    this.wire = wire;
    this.source = new Source(selection, progress, wire);
    this.progress = progress;
  }

  Summary run(boolean named) throws IOException {
    Contents contents = new Contents(offer(named).bytes(), progress);
    List<Item> items = source.items();
    if (!held.whole.isEmpty()) {
      for (int index = 0; index < items.size(); index++) {
        compare(items.get(index), held.whole.get(index), contents);
      }
      wire.write(new End());
      takeVerdicts(contents);
    }
    for (int index = 0; index < items.size(); index++) {
      send(items.get(index), held.partial.get(index), contents);
    }
    wire.write(new End());
    Stored stored = answer().as(Stored.class);
    if (!stored.checksum().equals(contents.checksum())) {
      throw new ProtocolException("the receiver confirmed other data than was sent");
    }
    source.recheck();
    wire.write(new Outcome(source.skipped()));
    wire.flush();
    return contents.finish(source.skipped());
  }

  private Tally offer(boolean named) throws IOException {
    wire.write(new Offer(Message.VERSION, !named));
    wire.flush();
    Tally offer = new Tally();
    source.scan(
        item -> {
          offer.add(item.entry);
          say(item.entry);
        });
    wire.write(new End());
    Message answer = answer();
    while (answer instanceof Held some) {
      held.add(some);
      answer = answer();
    }
    answer.as(Accept.class);
    return offer;
  }

  private void compare(Item item, boolean mayBeHeld, Contents contents) throws IOException {
    Entry entry = item.entry;
    if (entry.folder()) {
      wire.write(entry);
    }
    if (entry.kind() != Kind.FILE || !mayBeHeld) {
      return;
    }
    unansweredBytes += entry.size();
    if (unanswered.size() == MAX_UNANSWERED || unansweredBytes > Contents.BLOCK_BYTES) {
      wire.flush();
      takeVerdicts(contents);
      unansweredBytes = entry.size();
    }
    wire.write(entry);
    try (SourceFile file = new SourceFile(item)) {
      var _ =
          contents.match(
              entry.size(),
              file.from(0),
              mine -> {
                if (mine.bytes() < entry.size()) {
                  return ask(mine);
                }
                file.verify(mine, contents, wire);
                wire.write(new Digest(mine.hex()));
                return unanswered.add(new Question(item, mine));
              });
    } catch (Unreadable e) {
      cancel(item, e);
    }
  }

  private void takeVerdicts(Contents contents) throws IOException {
    for (Question question; (question = unanswered.poll()) != null; ) {
      if (answer().as(Verdict.class).same()) {
        question.item.settled = true;
        contents.keep(question.whole);
      }
    }
  }

  private void send(Item item, boolean partial, Contents contents) throws IOException {
    Entry entry = item.entry;
    String failure = failedLinks.get(entry.linkId());
    if (entry.folder()) {
      say(entry);
    } else if (failure != null) {
      source.skip(item, failure);
    } else if (entry.kind() != Kind.FILE) {
      say(entry);
      contents.countLink();
    } else if (!item.settled) {
      say(entry);
      try (SourceFile file = new SourceFile(item)) {
        sendFile(entry, file, partial ? resume(entry, file, contents) : Prefix.EMPTY, contents);
      } catch (Unreadable e) {
        cancel(item, e);
      }
    }
  }

  /** Returns the start of the file that the receiver has from an earlier run. */
  private Prefix resume(Entry entry, SourceFile file, Contents contents) throws IOException {
    wire.write(new Resume());
    long kept = answer().as(Kept.class).bytes();
    if (kept < 0 || kept > entry.size()) {
      throw new ProtocolException("the receiver claims " + kept + " of " + entry.size() + " bytes");
    }
    return contents.match(kept, file.from(0), this::ask).prefix();
  }

  private void sendFile(Entry entry, SourceFile file, Prefix start, Contents contents)
      throws IOException {
    Step encoder = new Extents.Encoder(wire, entry.allocated() < entry.size(), start.bytes());
    Step writer =
        chunk -> {
          encoder.apply(chunk);
          heed();
        };
    Prefix whole = contents.copy(start, entry.size(), file.from(start.bytes()), writer);
    file.verify(whole, contents, wire);
    say(new Digest(whole.hex()));
    contents.count(whole);
  }

  private void cancel(Item item, Unreadable failure) throws IOException {
    wire.write(new Cancel());
    source.skip(item, Text.reason(failure));
    if (item.entry.linkId() != 0) {
      failedLinks.put(item.entry.linkId(), Text.reason(failure));
    }
  }

  private boolean ask(Prefix mine) throws IOException {
    wire.write(new Digest(mine.hex()));
    return answer().as(Verdict.class).same();
  }

  /** Says something while the receiver has nothing to answer. */
  private void say(Message message) throws IOException {
    wire.write(message);
    heed();
  }

  /** Looks for a refusal each time that something has gone out. */
  private void heed() throws IOException {
    if (wire.flushedSinceAsked() && wire.hasInput()) {
      throw new Refusal(wire.read().as(Refused.class));
    }
  }

  private Message answer() throws IOException {
    Message answer = wire.read();
    if (answer instanceof Refused refused) {
      throw new Refusal(refused);
    }
    return answer;
  }
}
