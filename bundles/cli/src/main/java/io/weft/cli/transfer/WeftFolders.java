package io.weft.cli.transfer;

import io.weft.NodeConfig;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Lists the paths that Weft runs or trusts: its configuration, plug-ins, state and install. */
final class WeftFolders {
  private static final List<String> ARCHIVE =
      List.of("bin", "lib", "libexec", "runtime", "cache", "share");

  /** A checkout rebuilds itself from its sources. Other names in it are the user's. */
  private static final List<String> CHECKOUT =
      List.of(
          "weft",
          ".weft",
          ".git",
          ".mvn",
          ".ci",
          "pom.xml",
          "bnd.bnd",
          "scripts",
          "target",
          "assemblies",
          "bundles",
          "components",
          "examples",
          "framework-core",
          "integration-tests",
          "rendezvous-server");

  private final NodeConfig config;
  private final List<Path> paths = new ArrayList<>();
  private final Set<Path> visited = new HashSet<>();

  private WeftFolders(NodeConfig config) {
    this.config = config;
  }

  /** Covers the usual places too where a variable names others, since another run may lack it. */
  static ProtectedPaths of(NodeConfig config) {
    WeftFolders found = new WeftFolders(config);
    List<Path> homes = new ArrayList<>();
    found.variable("HOME").ifPresent(homes::add);
    path(System.getProperty("user.home", "")).ifPresent(homes::add);
    found.addSettings(homes);
    found.addInstall();
    return new ProtectedPaths(found.paths, homes);
  }

  private void addSettings(List<Path> homes) {
    for (Path home : homes) {
      for (String folder : List.of(".config", ".local/state", ".cache")) {
        addWithLinks(home.resolve(folder).resolve("weft"));
      }
    }
    for (String name : List.of("XDG_CONFIG_HOME", "APPDATA", "XDG_STATE_HOME", "XDG_CACHE_HOME")) {
      variable(name).ifPresent(folder -> addWithLinks(folder.resolve("weft")));
    }
    addWithLinks(config.plugins());
    paths.add(config.stateFolder());
    addWithLinks(NodeConfig.SYSTEM_POLICY.resolveSibling(""));
    Stream.of(config.siteFile(), config.policy(), config.audit(), path(config.ticket()))
        .forEach(file -> file.ifPresent(paths::add));
  }

  private void addInstall() {
    path(System.getProperty("java.home", "")).ifPresent(paths::add);
    for (String entry : System.getProperty("java.class.path", "").split(File.pathSeparator, -1)) {
      path(entry).map(Path::toAbsolutePath).ifPresent(this::addJar);
    }
  }

  private void addJar(Path jar) {
    paths.add(jar);
    for (Path above = jar.getParent(); above != null; above = above.getParent()) {
      Path root = above;
      if (visited.add(root)) {
        if (Files.exists(root.resolve("libexec/jvm.sh"))) {
          ARCHIVE.forEach(name -> paths.add(root.resolve(name)));
        } else if (Files.exists(root.resolve("scripts/lib/jvm.sh"))) {
          CHECKOUT.forEach(name -> paths.add(root.resolve(name)));
        }
      }
    }
  }

  /** Adds a folder, and where the links in it and in its folders lead, as to a plug-in's jar. */
  private void addWithLinks(Path folder) {
    paths.add(folder);
    try (Stream<Path> inside = Files.walk(folder, 2, FileVisitOption.FOLLOW_LINKS)) {
      inside.filter(Files::isSymbolicLink).forEach(paths::add);
    } catch (IOException | UncheckedIOException absent) {
      // Weft finds nothing there either.
    }
  }

  private Optional<Path> variable(String name) {
    return path(config.environment().getOrDefault(name, "").strip());
  }

  private static Optional<Path> path(String text) {
    try {
      return text.isEmpty() ? Optional.empty() : Optional.of(Path.of(text));
    } catch (InvalidPathException unusable) {
      return Optional.empty();
    }
  }
}
