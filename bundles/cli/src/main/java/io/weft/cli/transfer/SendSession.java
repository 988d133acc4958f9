package io.weft.cli.transfer;

import io.weft.cli.transfer.ContentCopier.ChunkStep;
import io.weft.cli.transfer.SourceFile.Unreadable;
import io.weft.cli.transfer.TransferMessage.Accept;
import io.weft.cli.transfer.TransferMessage.Cancel;
import io.weft.cli.transfer.TransferMessage.CompareResult;
import io.weft.cli.transfer.TransferMessage.Digest;
import io.weft.cli.transfer.TransferMessage.End;
import io.weft.cli.transfer.TransferMessage.Entry;
import io.weft.cli.transfer.TransferMessage.Held;
import io.weft.cli.transfer.TransferMessage.Kept;
import io.weft.cli.transfer.TransferMessage.Kind;
import io.weft.cli.transfer.TransferMessage.Offer;
import io.weft.cli.transfer.TransferMessage.Outcome;
import io.weft.cli.transfer.TransferMessage.Refused;
import io.weft.cli.transfer.TransferMessage.Resume;
import io.weft.cli.transfer.TransferMessage.Stored;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** The sender's side of one transfer. {@link TransferMessage} describes the protocol. */
final class SendSession {
  /** Comparisons are pipelined up to this many. Their results fit in any link's buffer. */
  private static final int MAX_UNANSWERED = 512;

  /** Thrown when the receiver refuses the transfer. */
  static final class RefusedException extends IOException {
    private static final long serialVersionUID = 1;

    RefusedException(Refused refused) {
      super(Text.printable(refused.reason()));
    }
  }

  /** A file whose digest has been sent, and whose result is pending. */
  private record Comparison(SourceItem item, PrefixDigest whole) {}

  private final TransferChannel channel;
  private final SourceTree source;
  private final TransferListener progress;
  private final ExistingFiles held = new ExistingFiles();
  private final Queue<Comparison> unanswered = new ArrayDeque<>();
  private long unansweredBytes;

  /** Why a file with several names could not be sent, by its link ID. */
  private final Map<Long, String> failedLinks = new HashMap<>();

  SendSession(TransferChannel channel, TransferListener progress) {
    this.channel = channel;
    this.source = new SourceTree(progress, channel);
    this.progress = progress;
  }

  TransferSummary run(SourceScanner scanner, boolean named) throws IOException {
    ContentCopier contents = new ContentCopier(offer(scanner, named).bytes(), progress);
    List<SourceItem> items = source.items();
    if (!held.whole.isEmpty()) {
      for (int index = 0; index < items.size(); index++) {
        compare(items.get(index), held.whole.get(index), contents);
      }
      channel.write(new End());
      readCompareResults(contents);
    }
    for (int index = 0; index < items.size(); index++) {
      send(items.get(index), held.partial.get(index), contents);
    }
    channel.write(new End());
    Stored stored = readReply().as(Stored.class);
    if (!stored.checksum().equals(contents.checksum())) {
      throw new ProtocolException("the receiver confirmed other data than was sent");
    }
    stored.warnings().lines().forEach(progress::warned);
    source.recheck();
    channel.write(new Outcome(source.skipped()));
    channel.flush();
    return contents.finish(source.skipped());
  }

  private OfferTotals offer(SourceScanner scanner, boolean named) throws IOException {
    channel.write(new Offer(TransferMessage.VERSION, !named));
    channel.flush();
    OfferTotals offer = new OfferTotals();
    source.fill(
        scanner,
        item -> {
          offer.add(item.entry);
          writeAndCheck(item.entry);
        });
    channel.write(new End());
    TransferMessage answer = readReply();
    while (answer instanceof Held some) {
      held.add(some);
      answer = readReply();
    }
    answer.as(Accept.class);
    return offer;
  }

  private void compare(SourceItem item, boolean mayBeHeld, ContentCopier contents)
      throws IOException {
    Entry entry = item.entry;
    if (entry.folder()) {
      channel.write(entry);
    }
    if (entry.kind() != Kind.FILE || !mayBeHeld) {
      return;
    }
    unansweredBytes += entry.size();
    if (unanswered.size() == MAX_UNANSWERED || unansweredBytes > ContentCopier.BLOCK_BYTES) {
      channel.flush();
      readCompareResults(contents);
      unansweredBytes = entry.size();
    }
    channel.write(entry);
    try (SourceFile file = new SourceFile(item)) {
      var _ =
          contents.match(
              entry.size(),
              file.from(0),
              mine -> {
                if (mine.bytes() < entry.size()) {
                  return compareDigest(mine);
                }
                file.verify(mine, contents, channel);
                channel.write(new Digest(mine.hex()));
                return unanswered.add(new Comparison(item, mine));
              });
    } catch (Unreadable e) {
      cancel(item, e);
    }
  }

  private void readCompareResults(ContentCopier contents) throws IOException {
    for (Comparison comparison; (comparison = unanswered.poll()) != null; ) {
      if (readReply().as(CompareResult.class).same()) {
        comparison.item.settled = true;
        contents.keep(comparison.whole);
      }
    }
  }

  private void send(SourceItem item, boolean partial, ContentCopier contents) throws IOException {
    Entry entry = item.entry;
    String failure = failedLinks.get(entry.linkId());
    if (entry.folder()) {
      writeAndCheck(entry);
    } else if (failure != null) {
      source.skip(item, failure);
    } else if (entry.kind() != Kind.FILE) {
      writeAndCheck(entry);
      contents.countLink();
    } else if (!item.settled) {
      writeAndCheck(entry);
      try (SourceFile file = new SourceFile(item)) {
        sendFile(
            entry, file, partial ? resume(entry, file, contents) : PrefixDigest.EMPTY, contents);
      } catch (Unreadable e) {
        cancel(item, e);
      }
    }
  }

  /** Returns the start of the file that the receiver has from an earlier run. */
  private PrefixDigest resume(Entry entry, SourceFile file, ContentCopier contents)
      throws IOException {
    channel.write(new Resume());
    long kept = readReply().as(Kept.class).bytes();
    if (kept < 0 || kept > entry.size()) {
      throw new ProtocolException("the receiver claims " + kept + " of " + entry.size() + " bytes");
    }
    return contents.match(kept, file.from(0), this::compareDigest).prefix();
  }

  private void sendFile(Entry entry, SourceFile file, PrefixDigest start, ContentCopier contents)
      throws IOException {
    ChunkStep encoder =
        new Extents.Encoder(channel, entry.allocated() < entry.size(), start.bytes());
    ChunkStep writer =
        chunk -> {
          encoder.apply(chunk);
          checkForRefusal();
        };
    PrefixDigest whole = contents.copy(start, entry.size(), file.from(start.bytes()), writer);
    file.verify(whole, contents, channel);
    writeAndCheck(new Digest(whole.hex()));
    contents.count(whole);
  }

  private void cancel(SourceItem item, Unreadable failure) throws IOException {
    channel.write(new Cancel());
    source.skip(item, Text.reason(failure));
    if (item.entry.linkId() != 0) {
      failedLinks.put(item.entry.linkId(), Text.reason(failure));
    }
  }

  private boolean compareDigest(PrefixDigest mine) throws IOException {
    channel.write(new Digest(mine.hex()));
    return readReply().as(CompareResult.class).same();
  }

  /** Sends a message that expects no reply. */
  private void writeAndCheck(TransferMessage message) throws IOException {
    channel.write(message);
    checkForRefusal();
  }

  /** Polls for a refusal once after each flush. */
  private void checkForRefusal() throws IOException {
    if (channel.flushedSinceAsked() && channel.hasInput()) {
      throw new RefusedException(channel.read().as(Refused.class));
    }
  }

  private TransferMessage readReply() throws IOException {
    TransferMessage answer = channel.read();
    if (answer instanceof Refused refused) {
      throw new RefusedException(refused);
    }
    return answer;
  }
}
