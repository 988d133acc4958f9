package io.weft.internal.net;

import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Finds this host's name without a DNS look-up, which can take seconds or fail. */
public final class LocalHostName {
  private LocalHostName() {}

  /** Returns the kernel's name for it, or else that of the environment. */
  public static String name(Map<String, String> variables) {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException notLinux) {
      return variables.getOrDefault(
          "HOSTNAME", variables.getOrDefault("COMPUTERNAME", "localhost"));
    }
  }

  /** Writes where a server listens, with this machine's name in place of "every interface". */
  public static String describe(InetSocketAddress bound) {
    return bound.getAddress().isAnyLocalAddress()
        ? name(System.getenv()) + ":" + bound.getPort()
        : Text.hostPort(bound);
  }
}
