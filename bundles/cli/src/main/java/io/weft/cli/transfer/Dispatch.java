package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cli.transfer.Contents.Step;
import io.weft.cli.transfer.Message.Accept;
import io.weft.cli.transfer.Message.Digest;
import io.weft.cli.transfer.Message.End;
import io.weft.cli.transfer.Message.Entry;
import io.weft.cli.transfer.Message.Held;
import io.weft.cli.transfer.Message.Kept;
import io.weft.cli.transfer.Message.Offer;
import io.weft.cli.transfer.Message.Refused;
import io.weft.cli.transfer.Message.Stored;
import io.weft.cli.transfer.Message.Verdict;
import io.weft.support.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;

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

  private interface Visitor {
    void visit(int index, Entry entry, Path path) throws IOException;
  }

  /** A whole file whose digest has gone out. */
  private record Question(int index, long mark, Prefix whole) {}

  private final Wire wire;
  private final List<Path> paths;
  private final Progress progress;
  private final Tally offer = new Tally();
  private final Holdings held = new Holdings();
  private final Queue<Question> unanswered = new ArrayDeque<>();
  private long unansweredBytes;

  /** The marks of the files that the receiver has, less the marks of those that were left out. */
  private long balance;

  Dispatch(Wire wire, List<Path> paths, Progress progress) {
    this.wire = wire;
    this.paths = paths;
    this.progress = progress;
  }

  Summary run(boolean named) throws IOException {
    wire.write(new Offer(Message.VERSION, true, !named));
    wire.flush();
    Source.walk(
        paths,
        progress,
        (entry, _) -> {
          offer.add(entry);
          say(entry);
        });
    wire.write(new End());
    Message answer = answer();
    while (answer instanceof Held some) {
      held.add(some);
      answer = answer();
    }
    answer.as(Accept.class);

    Contents contents = new Contents(offer.bytes(), progress);
    if (!held.whole.isEmpty()) {
      walkAgain((index, entry, path) -> compare(index, entry, path, contents));
      wire.write(new End());
      takeVerdicts(contents);
    }
    walkAgain((index, entry, path) -> send(index, entry, path, contents));
    if (balance != 0) {
      throw Tally.changed();
    }
    wire.write(new End());
    Stored stored = answer().as(Stored.class);
    Summary summary = contents.finish();
    if (!stored.checksum().equals(summary.checksum())) {
      throw new ProtocolException("the receiver confirmed other data than was sent");
    }
    return summary;
  }

  private void walkAgain(Visitor visitor) throws IOException {
    Tally left = offer.copy();
    AtomicInteger index = new AtomicInteger();
    Source.walk(
        paths,
        Progress.NONE,
        (entry, path) -> {
          left.take(entry);
          visitor.visit(index.getAndIncrement(), entry, path);
        });
    left.checkAllTaken();
  }

  private void compare(int index, Entry entry, Path path, Contents contents) throws IOException {
    wire.write(entry);
    if (entry.folder() || !held.whole.get(index)) {
      return;
    }
    unansweredBytes += entry.size();
    if (unanswered.size() == MAX_UNANSWERED || unansweredBytes > Contents.BLOCK_BYTES) {
      wire.flush();
      takeVerdicts(contents);
      unansweredBytes = entry.size();
    }
    // It counts as held only once the last verdict says so.
    held.whole.clear(index);
    try (FileChannel file = Source.open(path)) {
      var _ =
          contents.match(
              entry.size(),
              Source.reader(file, path),
              mine -> {
                if (mine.bytes() < entry.size()) {
                  return ask(mine);
                }
                wire.write(new Digest(mine.hex()));
                return unanswered.add(new Question(index, mark(entry, path), mine));
              });
    }
  }

  private void takeVerdicts(Contents contents) throws IOException {
    for (Question question; (question = unanswered.poll()) != null; ) {
      if (answer().as(Verdict.class).same()) {
        held.whole.set(question.index);
        balance += question.mark;
        contents.keep(question.whole);
      }
    }
  }

  /**
   * Stands for a file as it is now, to show that the files left out are those that were compared.
   */
  private static long mark(Entry entry, Path path) {
    MessageDigest digest = Prefix.EMPTY.continuation();
    digest.update(path.toString().getBytes(UTF_8));
    return ByteBuffer.wrap(digest.digest(entry.encode())).getLong();
  }

  private void send(int index, Entry entry, Path path, Contents contents) throws IOException {
    if (entry.folder()) {
      say(entry);
    } else if (held.whole.get(index)) {
      balance -= mark(entry, path);
      say(entry);
    } else {
      sendFile(entry, path, held.partial.get(index), contents);
    }
  }

  private void sendFile(Entry entry, Path path, boolean partial, Contents contents)
      throws IOException {
    try (FileChannel file = Source.open(path)) {
      Step reader = Source.reader(file, path);
      Prefix start = Prefix.EMPTY;
      if (partial) {
        wire.write(entry);
        long kept = answer().as(Kept.class).bytes();
        if (kept < 0 || kept > entry.size()) {
          throw new ProtocolException(
              "the receiver claims " + kept + " of " + entry.size() + " bytes");
        }
        start = contents.match(kept, reader, this::ask).prefix();
        file.position(start.bytes());
      } else {
        say(entry);
      }
      Prefix whole = contents.copy(start, entry.size(), reader, chunk -> heed(wire.write(chunk)));
      Source.checkUnchanged(entry, path);
      say(new Digest(whole.hex()));
    }
  }

  private boolean ask(Prefix mine) throws IOException {
    wire.write(new Digest(mine.hex()));
    return answer().as(Verdict.class).same();
  }

  /** Says something while the receiver has nothing to answer. */
  private void say(Message message) throws IOException {
    heed(wire.write(message));
  }

  /** Looks for a refusal each time that something has gone out. */
  private void heed(boolean sent) throws IOException {
    if (sent && wire.hasInput()) {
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
