package io.weft.rendezvous.registry;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.internal.text.Text;
import io.weft.rendezvous.federation.TableRow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A map that outlasts a restart of the server, in a file with a key, a space and a value on each
 * line. A failure is only logged. It is not thread-safe.
 */
final class StateFile<K, V> {
  private final Path file;
  private final String what;
  private final Function<K, String> keyText;
  private Map<K, V> saved = Map.of();
  private boolean warned;

  /** Creates one whose warnings call the keys {@code what}. */
  StateFile(Path file, String what, Function<K, String> keyText) {
    this.file = file;
    this.what = what;
    this.keyText = keyText;
  }

  /** Returns what was saved, up to the first line that a parser rejects. */
  Map<K, V> read(Function<String, K> key, Function<String, V> value) {
    Map<K, V> entries = new HashMap<>();
    if (Files.exists(file)) {
      try (Stream<String> lines = Files.lines(file)) {
        lines
            .limit(TableRow.MAX_ROWS)
            .map(line -> line.split(" ", 2))
            .forEach(
                words -> entries.put(key.apply(words[0]), value.apply(words[words.length - 1])));
      } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
        LOG.warn("not all %s of %s are reserved: %s".formatted(what, file, Text.reason(e)));
      }
    }
    saved = entries;
    return entries;
  }

  /** Writes the map if it has changed, and returns whether the file has it now. */
  boolean save(Map<K, V> entries) {
    try {
      if (!entries.equals(saved)) {
        write(entries);
        saved = entries;
      }
      return true;
    } catch (IOException e) {
      if (!warned && !Thread.currentThread().isInterrupted()) {
        warned = true;
        LOG.warn(
            "after a restart, %s will not be reserved for their owners: cannot write %s: %s"
                .formatted(what, file, Text.reason(e)));
      }
      return false;
    }
  }

  private void write(Map<K, V> entries) throws IOException {
    if (entries.isEmpty()) {
      Files.deleteIfExists(file);
      return;
    }
    Path folder = Files.createDirectories(file.toAbsolutePath().getParent());
    Path draft = Files.createTempFile(folder, "names", ".new");
    try {
      Files.write(
          draft,
          entries.entrySet().stream()
              .map(one -> keyText.apply(one.getKey()) + " " + one.getValue())
              .toList());
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
