package io.weft.support.fabric;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** Decides that a peer is gone, since not every library tells. */
final class Liveness {
  static final Duration BEAT = Duration.ofSeconds(1);

  /** As for TCP. Beats are counted, and not seconds, so a pause of this process does not count. */
  private static final int SILENT_BEATS = 45;

  private static final String PID_SPACE = readPidSpace();

  private Optional<ProcessHandle> neighbour = Optional.empty();
  private long messages;
  private int silentBeats;

  /** Returns a name that processes share if they see each other's ids, or "" if it is unknown. */
  static String pidSpace() {
    return PID_SPACE;
  }

  private static String readPidSpace() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip()
          + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
    } catch (IOException e) {
      return "";
    }
  }

  /** Watches the peer's process too, if it is visible from here. */
  void follow(String pidSpace, long pid) {
    if (!pidSpace.isEmpty() && pidSpace.equals(PID_SPACE)) {
      neighbour = ProcessHandle.of(pid);
    }
  }

  /** Is called once a beat with the count of the peer's messages, and says why it is gone. */
  Optional<String> beat(long messagesNow) {
    silentBeats = messagesNow == messages ? silentBeats + 1 : 0;
    messages = messagesNow;
    if (silentBeats > 0 && neighbour.isPresent() && !neighbour.get().isAlive()) {
      return Optional.of("the peer's process has died");
    }
    return silentBeats < SILENT_BEATS
        ? Optional.empty()
        : Optional.of("the peer has been silent for " + SILENT_BEATS + " s");
  }
}
