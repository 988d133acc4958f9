package io.weft.cli;

import io.weft.Engine;
import io.weft.cli.shell.PathKind;
import io.weft.spi.Descriptor;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Generates {@code docs/reference} and the table of {@link PathKind} from what the commands and
 * components declare.
 */
final class Reference {
  private static final String ORIGIN =
      "Made by scripts/reference. Change the declarations in the code, and run it again.";

  private Reference() {}

  /** Takes the root of the checkout. */
  public static void main(String[] args) throws IOException {
    for (Map.Entry<String, String> page : files().entrySet()) {
      Files.writeString(Path.of(args[0], page.getKey()), page.getValue());
    }
  }

  /** Returns each file's text by its path in the checkout. */
  static Map<String, String> files() throws IOException {
    List<Descriptor> components = shipped();
    String note = "<!-- " + ORIGIN + " -->\n\n";
    StringBuilder kinds = new StringBuilder("# " + ORIGIN + "\n");
    for (Descriptor component : components) {
      if (component.kind() == Descriptor.Kind.DRIVER) {
        kinds.append(component.name() + "=" + PathKind.of(component).name() + "\n");
      }
    }
    return Map.of(
        "docs/reference/commands.md",
            note + new CommandPage().write(new Commands().parser().getSubcommands()),
        "docs/reference/components.md", note + ComponentPage.of(components),
        "bundles/cli/src/main/resources/io/weft/cli/shell/path-kinds.properties", kinds.toString());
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
