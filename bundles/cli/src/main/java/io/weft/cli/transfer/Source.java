package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.weft.ConfigException;
import io.weft.cli.transfer.Message.Entry;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Walks what is to be sent, each folder before its contents, without keeping a list. */
final class Source {
  /** Is shown each file and folder. */
  interface Visitor {
    void visit(Entry entry, Path path) throws IOException;
  }

  private final Visitor visitor;
  private final Progress progress;

  private Source(Visitor visitor, Progress progress) {
    this.visitor = visitor;
    this.progress = progress;
  }

  /**
   * Follows a link that is named in {@code paths}, and skips those inside folders.
   *
   * @throws ConfigException for something that cannot be sent
   */
  static void walk(List<Path> paths, Progress progress, Visitor visitor) throws IOException {
    Source source = new Source(visitor, progress);
    Map<String, Path> taken = new HashMap<>();
    for (Path path : paths) {
      BasicFileAttributes attributes = attributes(path);
      if (!attributes.isRegularFile() && !attributes.isDirectory()) {
        throw unsendable(path, "it is no file or folder; for a stream use \"weft connect\"");
      }
      String name = nameOf(named(path));
      Path rival = taken.put(name, path);
      if (rival != null) {
        throw unsendable(path, FileNames.quote(rival) + " would arrive under the same name");
      }
      source.visit(0, name, path, attributes);
    }
  }

  /** Gives "." and ".." the name of the folder that they stand for. */
  private static Path named(Path path) throws IOException {
    boolean dots = path.endsWith(".") || path.endsWith("..") || path.toString().isEmpty();
    Path named = dots ? path.toRealPath() : path;
    if (named.getFileName() == null) {
      throw unsendable(path, "it has no name; send the folders in it");
    }
    return named;
  }

  private void visit(int depth, String name, Path path, BasicFileAttributes attributes)
      throws IOException {
    if (depth > Entry.MAX_DEPTH) {
      throw unsendable(path, "it lies more than " + Entry.MAX_DEPTH + " folders deep");
    }
    boolean folder = attributes.isDirectory();
    long size = folder ? 0 : attributes.size();
    long modified = attributes.lastModifiedTime().to(NANOSECONDS);
    visitor.visit(new Entry(depth, name, folder, size, Modes.of(attributes), modified), path);
    if (!folder) {
      return;
    }
    try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
      for (Path child : children) {
        BasicFileAttributes found = attributes(child, NOFOLLOW_LINKS);
        if (found.isRegularFile() && Leftovers.reserved(String.valueOf(child.getFileName()))) {
          progress.skipped(child, "partial file");
        } else if (found.isRegularFile() || found.isDirectory()) {
          visit(depth + 1, nameOf(child), child, found);
        } else {
          progress.skipped(child, found.isSymbolicLink() ? "symbolic link" : "special file");
        }
      }
    } catch (FileSystemException e) {
      throw unsendable(path, Failures.reason(e));
    } catch (DirectoryIteratorException e) {
      throw unsendable(path, "its listing broke off");
    }
  }

  static FileChannel open(Path path) throws ConfigException {
    try {
      return FileChannel.open(path);
    } catch (IOException e) {
      throw unsendable(path, Failures.reason(e));
    }
  }

  /** Returns a step that reads on in a file, and names it in a failure. */
  static Contents.Step reader(FileChannel file, Path path) {
    Contents.Step reader = Contents.reader(file, EOFException::new);
    return chunk -> {
      try {
        reader.apply(chunk);
      } catch (EOFException e) {
        throw changed(path);
      } catch (IOException e) {
        throw unsendable(path, Failures.reason(e));
      }
    };
  }

  /** Checks that a file still has the size and time with which it was announced. */
  static void checkUnchanged(Entry entry, Path path) throws IOException {
    BasicFileAttributes now = attributes(path);
    if (now.size() != entry.size()
        || now.lastModifiedTime().to(NANOSECONDS) != entry.modifiedNanos()) {
      throw changed(path);
    }
  }

  private static IOException changed(Path path) {
    return new IOException(FileNames.quote(path) + " changed while it was read; send it again");
  }

  private static String nameOf(Path path) throws ConfigException {
    String name =
        FileNames.of(path).orElseThrow(() -> unsendable(path, "its name is not UTF-8; rename it"));
    Optional<String> problem = FileNames.problem(name);
    if (problem.isPresent()) {
      throw unsendable(path, "it " + problem.get() + "; rename it");
    }
    return name;
  }

  private static BasicFileAttributes attributes(Path path, LinkOption... options)
      throws ConfigException {
    try {
      return Files.readAttributes(path, Modes.ATTRIBUTES, options);
    } catch (IOException e) {
      throw unsendable(path, Failures.reason(e));
    }
  }

  static ConfigException unsendable(Path path, String why) {
    return new ConfigException("cannot send " + FileNames.quote(path) + ": " + why);
  }
}
