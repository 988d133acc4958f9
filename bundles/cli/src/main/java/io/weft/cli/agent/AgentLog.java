package io.weft.cli.agent;

import io.weft.NodeConfig;
import io.weft.internal.net.LocalHostName;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Set;

/**
 * The log of a detached agent. Each line gets the time. A full file replaces the one before it, so
 * the two stay bounded. A line that cannot be written is dropped, and the agent goes on.
 */
public final class AgentLog extends OutputStream {
  static final int MAX_FILE_BYTES = 1 << 20;
  static final int MAX_LINE_BYTES = 8 << 10;

  private final Path file;

  // Guarded by this.
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();

  /** Appends to a file, which it makes if need be. */
  public AgentLog(Path file) {
    this.file = file;
  }

  /** Returns the log of this host's agent. Hosts may share the folder. */
  public static Path path(NodeConfig config) {
    String host = LocalHostName.name(config.environment()).replaceAll("[^\\w.-]", "_");
    return config.stateFolder().toAbsolutePath().resolve("agent-" + host + ".log");
  }

  @Override
  public synchronized void write(int b) {
    if (b == '\n') {
      try {
        append(line.toString(StandardCharsets.UTF_8));
      } catch (IOException nowhereToReportIt) {
        // The disk may be full, or the home folder out of reach until the next login.
      }
      line.reset();
    } else if (line.size() < MAX_LINE_BYTES) {
      line.write(b);
    }
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    for (int i = 0; i < length; i++) {
      write(bytes[offset + i]);
    }
  }

  /** Writes one line. The file is opened for each, so the user may move or delete it. */
  public synchronized void append(String text) throws IOException {
    ByteBuffer bytes =
        StandardCharsets.UTF_8.encode(
            Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + text + "\n");
    if (file.toFile().length() + bytes.remaining() > MAX_FILE_BYTES) {
      Files.move(file, Path.of(file + ".1"), StandardCopyOption.REPLACE_EXISTING);
    }
    Files.createDirectories(
        file.resolveSibling(""),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    try (SeekableByteChannel out =
        Files.newByteChannel(
            file,
            Set.of(StandardOpenOption.CREATE, StandardOpenOption.APPEND),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
      out.write(bytes);
    }
  }
}
