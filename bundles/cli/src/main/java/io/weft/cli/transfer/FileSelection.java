package io.weft.cli.transfer;

import io.weft.ConfigException;
import io.weft.cli.shell.FileErrors;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The paths to send, and the patterns that exclude entries from them. */
public final class FileSelection {
  /**
   * A path as it was given, and the name under which it arrives.
   *
   * @param inside whether patterns start inside it, as rsync's do for "." and "folder/"
   */
  record Root(Path path, FileName name, boolean inside, List<ExcludePattern> patterns) {
    /** As {@link #excludes(Path, boolean)}, and looks up the type only if it matters. */
    boolean excludes(Path child, LinkOption... options) {
      return excludes(child, true) && (excludes(child, false) || Files.isDirectory(child, options));
    }

    /** Tells whether to leave out this path, or the one at {@code child} below it. */
    boolean excludes(Path child, boolean folder) {
      if (patterns.isEmpty() || (inside && child.equals(path))) {
        return false;
      }
      StringBuilder text = new StringBuilder(inside ? "" : "/" + name.text());
      for (int i = path.getNameCount(); i < child.getNameCount(); i++) {
        text.append('/').append(FileName.of(child.getName(i)).text());
      }
      return patterns.stream().anyMatch(pattern -> pattern.matches(text.toString(), folder));
    }
  }

  private final List<Root> roots = new ArrayList<>();

  /**
   * Checks the paths themselves, and not what is in them. A link among them is followed.
   *
   * @param paths the bytes of each path, as it was typed
   * @param excludes the bytes of each pattern
   * @throws ConfigException for the first that cannot be sent
   * @throws IllegalArgumentException if a pattern is malformed
   */
  public FileSelection(List<byte[]> paths, List<byte[]> excludes) throws ConfigException {
    List<String> patterns = excludes.stream().map(ExcludePattern::text).toList();
    List<ExcludePattern> common = patterns.stream().map(ExcludePattern::new).toList();
    Map<FileName, Path> taken = new HashMap<>();
    for (byte[] typed : paths) {
      Path path = PathBytes.toPath(typed);
      boolean inside = isDots(path) || ExcludePattern.text(typed).endsWith("/");
      try {
        BasicFileAttributes status = Files.readAttributes(path, BasicFileAttributes.class);
        FileName name = nameOf(path);
        List<ExcludePattern> all = new ArrayList<>(common);
        patterns.forEach(pattern -> rebase(pattern, path, inside).ifPresent(all::add));
        Root root = new Root(path, name, inside, all);
        if (!root.excludes(path, status.isDirectory())) {
          check(root, status, taken);
        }
        roots.add(root);
      } catch (IOException e) {
        throw new ConfigException(
            "cannot send " + PathBytes.quote(path) + ": " + FileErrors.reason(e), e);
      }
    }
  }

  List<Root> roots() {
    return roots;
  }

  private static void check(Root root, BasicFileAttributes status, Map<FileName, Path> taken)
      throws IOException {
    if (!status.isRegularFile() && !status.isDirectory()) {
      throw new IOException("it is no file or folder; for a stream use \"weft connect\"");
    }
    if (!Files.isReadable(root.path)) {
      throw new AccessDeniedException(root.path.toString());
    }
    Path duplicate = taken.put(root.name, root.path);
    if (duplicate != null) {
      throw new IOException(PathBytes.quote(duplicate) + " would arrive under the same name");
    }
  }

  /** Gives "." and ".." the name of the folder that they stand for. */
  private static FileName nameOf(Path path) throws IOException {
    Path named = isDots(path) ? path.toRealPath() : path;
    if (named.getFileName() == null) {
      throw new IOException("it has no name; send the folders in it");
    }
    return FileName.of(named);
  }

  /** As with tar, a pattern may start with the path as it was given, such as "./" or "/a/b/". */
  private static Optional<ExcludePattern> rebase(String pattern, Path path, boolean inside) {
    String start = undotted(ExcludePattern.text(PathBytes.of(path)) + "/");
    String plain = undotted(pattern);
    boolean below = start.isEmpty() ? !plain.equals(pattern) : plain.startsWith(start);
    if (!below || plain.length() == start.length()) {
      return Optional.empty();
    }
    // The pattern is tried only below this path, so any first name is the right one.
    return Optional.of(
        new ExcludePattern((inside ? "/" : "/*/") + plain.substring(start.length())));
  }

  private static boolean isDots(Path path) {
    return path.endsWith(".") || path.endsWith("..");
  }

  private static String undotted(String path) {
    return path.replaceFirst("^(\\./)+", "");
  }
}
