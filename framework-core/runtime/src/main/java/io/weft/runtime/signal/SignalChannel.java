package io.weft.runtime.signal;

import java.io.IOException;

/** An ordered channel to one peer for the signals that negotiate stacks. */
public interface SignalChannel {
  /** Sends a signal, in order and without waiting for it to arrive. */
  void send(Signal signal) throws IOException;

  /** Sends a signal and ignores a failure, which the channel's reader notices and reports. */
  default void trySend(Signal signal) {
    try {
      send(signal);
    } catch (IOException reportedByTheReader) {
      // Nothing is left to do for this signal.
    }
  }

  /** Returns the keys that both ends agreed on for this channel. */
  SessionKeys keys();

  /** Returns the channel's own stack, for people to read. */
  CurrentStack currentStack();
}
