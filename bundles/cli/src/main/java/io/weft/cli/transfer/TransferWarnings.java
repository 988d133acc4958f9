package io.weft.cli.transfer;

import java.util.StringJoiner;

/** Reports the receiver's warnings at once, and keeps for the sender as many as fit a message. */
final class TransferWarnings {
  private static final int MAX_CHARS = 16_000;

  private final TransferListener listener;
  private final StringJoiner kept = new StringJoiner("\n");
  private int omitted;

  TransferWarnings(TransferListener listener) {
    this.listener = listener;
  }

  void add(String warning) {
    listener.warned(warning);
    if (kept.length() + warning.length() < MAX_CHARS) {
      kept.add(warning);
    } else {
      omitted++;
    }
  }

  String lines() {
    return kept + (omitted == 0 ? "" : "\nhas printed " + omitted + " more warnings");
  }
}
