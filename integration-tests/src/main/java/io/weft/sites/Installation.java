package io.weft.sites;

import io.weft.internal.text.Text;
import io.weft.lab.LabHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A copy of this build that every user of a lab can run, although the checkout, Maven's repository
 * and the JDK may be in folders that only root can read. Its {@code weft} uses the real launcher
 * scripts.
 */
public final class Installation {
  /** The AOT cache stays valid if the jars keep their times and relative paths. */
  private static final String COPY =
      """
      folder=$1 jdk=$2
      shift 2
      cp -RL --parents --preserve=timestamps -t "$folder" -- "$@"
      if setpriv --reuid=65534 --regid=65534 --clear-groups test -x "$jdk/bin/java"; then
        ln -s "$jdk" "$folder/jdk"
      else
        cp -a "$jdk/." "$folder/jdk"
      fi
      chmod -R a+rX "$folder"
      chmod 755 "$folder/bin/weft"
      chmod 711 "$folder/.." "$folder/../.." "$folder/../../.."
      """;

  private final Path folder;

  /** Copies the build into the temporary folder of a host, which all hosts can read. */
  public Installation(LabHost host) throws IOException {
    folder = Files.createTempDirectory(host.temporaryFolder(), "installation");
    String scripts = findScripts().toString();
    String cache = SmallJvm.cache().map(Path::toString).orElse("");
    List<String> classPath =
        SmallJvm.classPath().stream()
            .map(entry -> Path.of(entry).toAbsolutePath().normalize().toString())
            .toList();
    Files.writeString(
        Files.createDirectory(bin()).resolve("weft"),
        """
      #!/usr/bin/env bash
      set -euo pipefail
      source %1$s/tools.sh
      source %1$s/jvm.sh
      jdk=%2$s class_path=%3$s aot_cache=%4$s
      WEFT_JAVA_OPTS=%5$s" -Djava.io.tmpdir=${TMPDIR:-/tmp} ${WEFT_JAVA_OPTS-}"
      open_standard_streams
      use_utf8_names
      exec_weft "$@"
      """
            .formatted(
                Text.shellWord(folder + scripts),
                Text.shellWord(folder + "/jdk"),
                Text.shellWord(
                    classPath.stream()
                        .map(entry -> folder + entry)
                        .collect(Collectors.joining(":"))),
                cache.isEmpty() ? "" : Text.shellWord(folder + cache),
                // The tests run briefly, and the benchmarks need the optimizing compiler.
                Text.shellWord(
                    SmallJvm.TUNING.isBlank()
                        ? ""
                        : SmallJvm.TUNING + " -XX:TieredStopAtLevel=1")));
    List<String> args =
        new ArrayList<>(List.of(folder.toString(), System.getProperty("java.home"), scripts));
    args.addAll(classPath);
    Path shim = Path.of(scripts).resolveSibling("../bundles/cli/target/native").normalize();
    if (Files.exists(shim)) {
      args.add(shim.toString());
    }
    if (!cache.isEmpty()) {
      Stream.of("", ".jar", ".exec", ".rank").forEach(suffix -> args.add(cache + suffix));
    }
    host.shell(COPY, args.toArray(String[]::new));
  }

  /** Returns the folder for the {@code PATH}. It holds {@code weft}, and takes other programs. */
  public Path bin() {
    return folder.resolve("bin");
  }

  private static Path findScripts() throws IOException {
    Path start = Path.of(System.getProperty("weft.checkout", "")).toRealPath();
    for (Path root = start; root != null; root = root.getParent()) {
      if (Files.exists(root.resolve("scripts/lib/jvm.sh"))) {
        return root.resolve("scripts/lib");
      }
    }
    throw new IOException(start + " is not in a checkout of Weft");
  }
}
