package io.weft.mpi.engine;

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
final class Mailboxes {
  /** A context's mailboxes have numbers in a row, one for each of its channels. */
  static final int PER_CONTEXT = 5;

  private final Map<Integer, Mailbox> all = new HashMap<>();

  /** Spares a message the boxing of its number. */
  private final @Nullable Mailbox[] recent = new Mailbox[256];

  private int next;

  /** Opens the mailboxes of a new context, and returns the first one's number. */
  int open() {
    if (next > Integer.MAX_VALUE - PER_CONTEXT) {
      throw new Fault(
          ErrorClass.INTERN,
          "this rank has made " + next / PER_CONTEXT + " communicators, the limit");
    }
    for (int i = 0; i < PER_CONTEXT; i++, next++) {
      all.put(next, new Mailbox(next));
    }
    return next - PER_CONTEXT;
  }

  /** Returns null for one that has been closed. */
  @Nullable Mailbox get(int id) {
    int slot = id & (recent.length - 1);
    Mailbox mailbox = recent[slot];
    if (mailbox == null || mailbox.id != id) {
      mailbox = all.get(id);
      recent[slot] = mailbox;
    }
    return mailbox;
  }

  /** Closes a context's mailboxes, and drops what nobody received. */
  void close(int first) {
    for (int id = first; id < first + PER_CONTEXT; id++) {
      Mailbox mailbox = all.remove(id);
      recent[id & (recent.length - 1)] = null;
      for (Arrival left;
          mailbox != null && (left = mailbox.find(Transfer.ANY, Transfer.ANY)) != null; ) {
        mailbox.remove(left);
        left.peer.discard(left);
      }
    }
  }

  void failReceives(Predicate<Transfer> doomed, Fault fault) {
    all.values().forEach(mailbox -> mailbox.failReceives(doomed, fault));
  }
}
