package io.weft.support.fabric;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * Detects a dead peer by missed heartbeats, or by its process ID if it is on this host. Not every
 * library reports one.
 */
final class PeerLiveness {
  static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(1);

  /**
   * As for TCP. Intervals are counted, and not seconds, so a pause of this process does not count.
   */
  private static final int MAX_MISSED_HEARTBEATS = 45;

  private static final String PID_SPACE = readPidSpace();

  private Optional<ProcessHandle> localPeer = Optional.empty();
  private long messages;
  private int missedHeartbeats;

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
  void watchProcess(String pidSpace, long pid) {
    if (!pidSpace.isEmpty() && pidSpace.equals(PID_SPACE)) {
      localPeer = ProcessHandle.of(pid);
    }
  }

  /** With no descriptor to read {@code /proc}, the JDK takes every process for dead. */
  private static boolean hasDied(ProcessHandle process) {
    return !process.isAlive() && ProcessHandle.current().isAlive() && !process.isAlive();
  }

  /** Takes the count of messages received, once per interval, and returns why the peer is dead. */
  Optional<String> check(long messagesNow) {
    missedHeartbeats = messagesNow == messages ? missedHeartbeats + 1 : 0;
    messages = messagesNow;
    if (missedHeartbeats > 0 && localPeer.isPresent() && hasDied(localPeer.get())) {
      return Optional.of("the peer's process has died");
    }
    return missedHeartbeats < MAX_MISSED_HEARTBEATS
        ? Optional.empty()
        : Optional.of("the peer has been silent for " + MAX_MISSED_HEARTBEATS + " s");
  }
}
