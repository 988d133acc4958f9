package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Finds one sender's partial files in one folder. Each is called {@code .weft-KEY-RANDOM.part},
 * where the key is a hash of its sender and its final name.
 */
final class PartialFileIndex {
  /** How long a partial file is kept after the last write to it. */
  static final Duration LIFETIME = Duration.ofDays(7);

  private static final int MAX_KNOWN = 16_384;
  private static final int KEY_BYTES = 16;

  record Partial(Path path, long bytes) {}

  private final Path folder;
  private final PrefixDigest owner;
  private final Map<String, List<Partial>> byKey = new HashMap<>();

  /** The index is empty until {@link #scan}. */
  PartialFileIndex(Path folder, String owner) {
    this.folder = folder;
    byte[] prefix = (owner + "/").getBytes(UTF_8);
    MessageDigest digest = PrefixDigest.EMPTY.continuation();
    digest.update(prefix);
    this.owner = new PrefixDigest(prefix.length, digest);
  }

  /** Looks through the folder, and removes the partial files of any sender that are too old. */
  void scan() {
    Instant oldest = Instant.now().minus(LIFETIME);
    int known = 0;
    try (DirectoryStream<Path> paths =
        Files.newDirectoryStream(
            folder, path -> FileName.isReserved(String.valueOf(path.getFileName())))) {
      for (Path path : paths) {
        try {
          var found = Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
          if (!found.isRegularFile()) {
            continue;
          }
          if (found.lastModifiedTime().toInstant().isBefore(oldest)) {
            PartialFile.removeIfUnused(path);
          } else if (known++ < MAX_KNOWN) {
            String key = String.valueOf(path.getFileName()).split("-", -1)[1];
            byKey.computeIfAbsent(key, _ -> new ArrayList<>()).add(new Partial(path, found.size()));
          }
        } catch (IOException goneMeanwhile) {
          // Its transfer has ended.
        }
      }
    } catch (IOException | DirectoryIteratorException unlistable) {
      // A write-only folder still receives files, but cannot resume them.
    }
  }

  /** Returns the longest that this sender has left for that name. */
  Optional<Partial> longest(FileName name) {
    List<Partial> found = of(name);
    return found.isEmpty()
        ? Optional.empty()
        : Optional.of(Collections.max(found, Comparator.comparingLong(Partial::bytes)));
  }

  /** Removes those that this sender has left for that name. */
  void remove(FileName name) {
    of(name).forEach(partial -> PartialFile.removeIfUnused(partial.path));
  }

  /** Returns a path for a new partial file of this sender. */
  Path newPath(FileName name) {
    String random = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    return folder.resolve(".weft-" + key(name) + "-" + random + ".part");
  }

  private List<Partial> of(FileName name) {
    return byKey.isEmpty() ? List.of() : byKey.getOrDefault(key(name), List.of());
  }

  private String key(FileName name) {
    return HexFormat.of().formatHex(owner.continuation().digest(name.bytes()), 0, KEY_BYTES);
  }
}
