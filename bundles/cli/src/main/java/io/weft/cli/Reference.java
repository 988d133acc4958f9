package io.weft.cli;

import io.weft.Engine;
import io.weft.spi.Descriptor;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Writes the pages of {@code docs/reference} from what commands and components declare. */
final class Reference {
  private static final String ORIGIN =
      "<!-- Made by scripts/reference. Change the declarations in the code, and run it again. -->\n\n";

  private Reference() {}

  /** Takes the folder of the pages. */
  public static void main(String[] args) throws IOException {
    for (Map.Entry<String, String> page : pages().entrySet()) {
      Files.writeString(Path.of(args[0], page.getKey()), page.getValue());
    }
  }

  /** Returns each page's text by the name of its file. */
  static Map<String, String> pages() throws IOException {
    return Map.of(
        "commands.md",
        ORIGIN + CommandPage.of(new Commands().parser()),
        "components.md",
        ORIGIN + ComponentPage.of(shipped()));
  }

  private static List<Descriptor> shipped() throws IOException {
    PluginsOption none = new PluginsOption();
    Path empty = Files.createTempDirectory("weft-reference");
    none.folder = empty;
    try (Launcher.Lease lease = none.launch()) {
      Engine.Inventory inventory = lease.engine().inventory();
      if (!inventory.problems().isEmpty()) {
        throw new IOException("a component would be left out: " + inventory.problems());
      }
      return inventory.components().stream().map(Engine.Installed::descriptor).toList();
    } finally {
      Files.delete(empty);
    }
  }
}
