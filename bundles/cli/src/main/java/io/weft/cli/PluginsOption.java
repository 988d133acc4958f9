package io.weft.cli;

import io.weft.ConfigException;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --plugins} option. */
final class PluginsOption {
  @Option(
      names = "--plugins",
      paramLabel = "DIR",
      order = 57,
      description =
          "A folder of component jars, which is watched for changes. Default: WEFT_PLUGINS, else"
              + " ~/.config/weft/plugins.")
  @Nullable Path folder;

  /** Starts the framework without joining a grid. */
  Launcher.Lease launch() throws IOException {
    NodeBuilder builder = Weft.builder();
    if (folder != null) {
      builder.plugins(checked(folder));
    }
    return ServiceLoader.load(Launcher.class).iterator().next().launch(builder.config().plugins());
  }

  /** The folder may appear later, but a jar in its place is a mistake. */
  static Path checked(Path folder) throws ConfigException {
    if (Files.isRegularFile(folder)) {
      throw new ConfigException("--plugins: " + folder + " is a file; name the folder it is in");
    }
    return folder;
  }
}
