package io.weft.cli.agent;

import io.weft.NodeConfig;
import io.weft.internal.files.TemporaryFolder;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.net.LocalHostName;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Finds the folder of the background agent of one user, host and configuration folder.
 *
 * <p>It is in {@code /tmp}, since a home folder may be shared between hosts, {@code
 * XDG_RUNTIME_DIR} is deleted at logout, and {@code TMPDIR} differs from job to job. If another
 * user has taken the usual name, the folder gets a random suffix and is found by a search. So there
 * may be several. An agent locks all that exist once its own does, which no two agents can.
 *
 * @param base the parent of the folders
 * @param spare takes its place, for the usual name alone, if it is full or read-only
 * @param name the usual name, with which the others start
 */
record AgentFolders(Path base, Path spare, String name) {
  static final String LOCK = "lock";

  static AgentFolders of(NodeConfig config) {
    String key =
        String.join(
            "\n",
            System.getProperty("user.name"),
            LocalHostName.name(config.environment()),
            config.configFolder().toAbsolutePath().normalize().toString());
    return new AgentFolders(
        Path.of("/tmp"),
        TemporaryFolder.path(),
        "weft-agent-" + HexFormat.of().toHexDigits(key.hashCode()));
  }

  Path usual() {
    return base.resolve(name);
  }

  boolean includes(Path folder) {
    return String.valueOf(folder.getFileName()).startsWith(name);
  }

  /** Returns the folder in which an agent listens. */
  Optional<Path> running() throws IOException {
    if (answers(usual())) {
      return Optional.of(usual());
    }
    for (Path folder : own()) {
      if (answers(folder)) {
        return Optional.of(folder);
      }
    }
    return Optional.empty();
  }

  private static boolean answers(Path folder) {
    try {
      AgentSocket.dial(folder, new byte[0]).close();
      return true;
    } catch (IOException absentOrLeftBehindOrNotOwn) {
      return false;
    }
  }

  /** Returns this user's folders, sorted. */
  List<Path> own() throws IOException {
    String[] entries = base.toFile().list();
    List<Path> folders = new ArrayList<>();
    for (String entry : entries == null ? new String[] {name} : entries) {
      if (entry.startsWith(name) && AgentSocket.isPrivate(base.resolve(entry))) {
        folders.add(base.resolve(entry));
      }
    }
    Collections.sort(folders);
    Path other = spare.resolve(name);
    if (AgentSocket.isPrivate(other) && !(Files.exists(base) && Files.isSameFile(base, spare))) {
      folders.add(other);
    }
    return folders;
  }

  /** Takes the right to run the agent, or returns nothing if another process has it. */
  Optional<Claim> tryClaim() throws IOException {
    Claim claim = new Claim();
    try {
      if (own().isEmpty()) {
        create();
      }
      List<Path> folders = own();
      for (Path folder : folders) {
        if (!claim.tryLock(folder.resolve(LOCK))) {
          claim.unlock();
          return Optional.empty();
        }
      }
      return folders.isEmpty() ? Optional.empty() : Optional.of(claim);
    } catch (IOException e) {
      claim.unlock();
      throw new IOException("cannot make the agent's folder in " + base + ": " + Text.reason(e), e);
    }
  }

  private void create() throws IOException {
    FileAttribute<?> mode =
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    Path made;
    try {
      made = Files.createDirectory(usual(), mode);
    } catch (FileAlreadyExistsException e) {
      if (AgentSocket.isPrivate(usual())) {
        return;
      }
      made = Files.createTempDirectory(base, name + "-", mode);
    } catch (IOException fullOrReadOnly) {
      try {
        made = Files.createDirectory(spare.resolve(name), mode);
      } catch (IOException e) {
        if (AgentSocket.isPrivate(spare.resolve(name))) {
          return;
        }
        throw fullOrReadOnly;
      }
    }
    if (Files.exists(made) && !own().contains(made)) {
      Files.delete(made);
      throw new IOException("a private folder there is not private, or cannot be found again");
    }
  }

  /** The locks that make a process the agent. The system releases them if it is killed. */
  static final class Claim implements Closeable {
    private final List<FileChannel> channels = new ArrayList<>();
    private final List<OwnedFile> files = new ArrayList<>();

    private boolean tryLock(Path path) throws IOException {
      try {
        FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE).close();
        OwnedFile file = OwnedFile.at(path);
        channels.add(FileChannel.open(path, StandardOpenOption.WRITE));
        files.add(file);
        // An agent that ends deletes its lock file, perhaps after it was opened here.
        return channels.getLast().tryLock() != null && file.isInPlace();
      } catch (NoSuchFileException deletedMeanwhile) {
        return false;
      }
    }

    /** Returns the folder for the socket. */
    Path folder() {
      return files.getFirst().path().resolveSibling("");
    }

    boolean isIntact() {
      return files.stream().allMatch(OwnedFile::isInPlace);
    }

    /** Writes the process ID, and keeps the files too young for a cleaner of temporary files. */
    void touch() {
      byte[] pid = (ProcessHandle.current().pid() + "\n").getBytes(StandardCharsets.US_ASCII);
      try {
        Files.setLastModifiedTime(folder().resolve(Agent.SOCKET), FileTime.from(Instant.now()));
        for (FileChannel channel : channels) {
          // Opening and closing the file again would release the lock.
          channel.write(ByteBuffer.wrap(pid), 0);
          channel.truncate(pid.length);
        }
      } catch (IOException full) {
        // The agent works without either.
      }
    }

    private void unlock() {
      channels.forEach(Resources::closeQuietly);
    }

    @Override
    public void close() {
      for (OwnedFile file : files) {
        if (file.isInPlace()) {
          Resources.closeQuietly(
              () -> Files.deleteIfExists(file.path().resolveSibling(Agent.SOCKET)));
          file.delete();
          Resources.closeQuietly(() -> Files.delete(file.path().resolveSibling("")));
        }
      }
      unlock();
    }
  }
}
