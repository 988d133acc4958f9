package io.weft.internal.net;

import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds this host's name without a DNS look-up, which can take seconds or fail. */
public final class LocalHostName {
  /** Serves while descriptors have run out. An agent would take another name for a renaming. */
  private static volatile @Nullable String lastRead;

  private LocalHostName() {}

  /** Returns the kernel's name for it, or else that of the environment. */
  public static String name(Map<String, String> variables) {
    try {
      String name = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
      lastRead = name;
      return name;
    } catch (IOException notLinuxOrNoDescriptor) {
      String known = lastRead;
      return known != null
          ? known
          : variables.getOrDefault("HOSTNAME", variables.getOrDefault("COMPUTERNAME", "localhost"));
    }
  }

  /** Writes where a server listens, with this machine's name in place of "every interface". */
  public static String describe(InetSocketAddress bound) {
    return bound.getAddress().isAnyLocalAddress()
        ? name(System.getenv()) + ":" + bound.getPort()
        : Text.hostPort(bound);
  }
}
