package io.weft.internal.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.codec.Sha256;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.net.LocalHostName;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The files through which processes share one login: its lock, its record and ssh's log. */
final class LoginFiles {
  private static final int KEY_BYTES = 10;

  /** The locks that this process holds. Closing any channel to such a file would release it. */
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path record;
  private final Path lock;
  private final Path log;

  LoginFiles(LoginFolder folder, SshConfiguration configuration) {
    // Hosts and containers can share the folder, though not their networks or process IDs.
    List<String> identity = new ArrayList<>(configuration.identity());
    identity.addAll(
        List.of(LocalHostName.name(System.getenv()), namespace("net"), namespace("pid")));
    byte[] digest = Sha256.create().digest(String.join("\n", identity).getBytes(UTF_8));
    String key = HexFormat.of().formatHex(digest, 0, KEY_BYTES);
    record = folder.path().resolve(key);
    lock = folder.path().resolve(key + ".lock");
    log = folder.path().resolve(key + ".log");
  }

  private static String namespace(String kind) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/ns", kind)).toString();
    } catch (IOException notLinux) {
      return "";
    }
  }

  Path log() {
    return log;
  }

  /** Takes the lock if it is free. The kernel releases it however this process ends. */
  Optional<Closeable> tryLock() throws IOException {
    if (!HELD.add(lock)) {
      return Optional.empty();
    }
    FileChannel channel = null;
    boolean locked = false;
    try {
      channel = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      locked = channel.tryLock() != null;
      FileChannel held = channel;
      return locked ? Optional.of(() -> release(held)) : Optional.empty();
    } finally {
      if (!locked) {
        release(channel);
      }
    }
  }

  private void release(@Nullable FileChannel channel) {
    Resources.closeQuietly(channel);
    HELD.remove(lock);
  }

  Optional<LoginRecord> read() throws IOException {
    try {
      return LoginRecord.decode(new String(Files.readAllBytes(record), UTF_8));
    } catch (NoSuchFileException first) {
      return Optional.empty();
    }
  }

  /** Replaces the record in one step. The caller has the lock. */
  void write(LoginRecord next) throws IOException {
    Path draft = Files.write(Path.of(record + ".new"), next.encode().getBytes(UTF_8));
    Files.move(draft, record, StandardCopyOption.ATOMIC_MOVE);
  }
}
