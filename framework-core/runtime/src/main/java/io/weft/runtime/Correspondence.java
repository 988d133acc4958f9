package io.weft.runtime;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The unread messages of one stack's layers, by path. */
final class Correspondence {
  private static final int MAX_PATHS = 1024;
  private static final int MAX_UNREAD_MESSAGES = 256;

  // Guarded by this.
  private final Map<String, Mailbox<byte[]>> mailboxes = new HashMap<>();
  private final LinkedHashSet<String> closedPaths = new LinkedHashSet<>();
  private @Nullable Refusal failure;

  /** Files a message, unless its layer has been closed. */
  synchronized void deliver(String path, byte[] body) throws IOException {
    int unread = 0;
    for (Mailbox<byte[]> mailbox : mailboxes.values()) {
      unread += mailbox.size();
    }
    if (unread >= MAX_UNREAD_MESSAGES) {
      throw new ProtocolException("more than " + MAX_UNREAD_MESSAGES + " messages are unread");
    }
    if (!closedPaths.contains(path)) {
      mailbox(path).offer(body);
    }
  }

  /** Returns a layer's mailbox. After a failure it still gives what had arrived. */
  synchronized Mailbox<byte[]> mailbox(String path) throws IOException {
    if (!mailboxes.containsKey(path)) {
      if (failure != null) {
        throw failure;
      }
      if (closedPaths.contains(path)) {
        throw new ClosedChannelException();
      }
      if (mailboxes.size() >= MAX_PATHS) {
        throw new ProtocolException("more than " + MAX_PATHS + " layers are talking");
      }
    }
    return mailboxes.computeIfAbsent(path, _ -> new Mailbox<>());
  }

  /** Drops the mail of a layer that has been closed, and any that comes late. */
  synchronized void close(String path) {
    Mailbox<byte[]> mailbox = mailboxes.remove(path);
    if (mailbox != null) {
      mailbox.drain();
    }
    if (failure == null && closedPaths.add(path) && closedPaths.size() > MAX_PATHS) {
      closedPaths.removeFirst();
    }
  }

  synchronized void fail(Refusal reason) {
    failure = reason;
    mailboxes.values().forEach(mailbox -> mailbox.close(() -> reason));
  }
}
