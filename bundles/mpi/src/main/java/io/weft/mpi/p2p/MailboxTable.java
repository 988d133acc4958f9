package io.weft.mpi.p2p;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A rank's mailboxes. Each rank numbers its own, and tells the senders. So communicators can be
 * made on many threads at once, and no number is ever reused. Guarded by the engine's lock.
 */
public final class MailboxTable {
  /** A context's mailboxes have numbers in a row, one for each of its channels. */
  static final int PER_CONTEXT = 5;

  private final Map<Integer, ChannelMailbox> all = new HashMap<>();

  /** A cache, so that a lookup does not box the number. */
  private final @Nullable ChannelMailbox[] recent = new ChannelMailbox[256];

  private int next;

  /** Opens the mailboxes of a new context, and returns the first one's number. */
  public int open() {
    if (next > Integer.MAX_VALUE - PER_CONTEXT) {
      throw new Fault(
          ErrorClass.INTERN,
          "this rank has made " + next / PER_CONTEXT + " communicators, the limit");
    }
    for (int i = 0; i < PER_CONTEXT; i++, next++) {
      all.put(next, new ChannelMailbox(next));
    }
    return next - PER_CONTEXT;
  }

  /** Returns null for one that has been closed. */
  @Nullable ChannelMailbox get(int id) {
    int slot = id & (recent.length - 1);
    ChannelMailbox mailbox = recent[slot];
    if (mailbox == null || mailbox.id != id) {
      mailbox = all.get(id);
      recent[slot] = mailbox;
    }
    return mailbox;
  }

  /** Closes a context's mailboxes, and drops what nobody received. */
  public void close(int first) {
    for (int id = first; id < first + PER_CONTEXT; id++) {
      ChannelMailbox mailbox = all.remove(id);
      recent[id & (recent.length - 1)] = null;
      for (UnexpectedMessage left;
          mailbox != null
              && (left = mailbox.unexpected.take(Transfer.ANY, Transfer.ANY)) != null; ) {
        left.peer.discard(left);
      }
    }
  }

  void failReceives(Predicate<Transfer> affected, Fault fault) {
    all.values().forEach(mailbox -> mailbox.failReceives(affected, fault));
  }
}
