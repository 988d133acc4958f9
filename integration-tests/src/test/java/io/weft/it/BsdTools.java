package io.weft.it;

import static java.util.Map.entry;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Fills a folder with the programs that the scripts may use, as macOS has them. Each refuses an
 * option that is not listed here, or that follows an operand. There is no flock or sha256sum, and
 * tar is bsdtar.
 */
final class BsdTools {
  /** The shell of the scripts. Set the property to try another version. */
  static final String BASH = System.getProperty("weft.test.bash", locate("bash"));

  /** The options of each program, as getopts takes them. */
  private static final Map<String, String> OPTIONS =
      Map.ofEntries(
          entry("cat", ""),
          entry("chmod", "R"),
          entry("cksum", ""),
          entry("cp", "Rfp"),
          entry("dirname", ""),
          entry("gzip", "n"),
          entry("mkdir", "pm:"),
          entry("mktemp", "d"),
          entry("mv", "f"),
          entry("ps", "Awo:"),
          entry("readlink", "n"),
          entry("rm", "rf"),
          entry("rmdir", ""),
          entry("sed", "nEe:"),
          entry("shasum", "a:"),
          entry("sleep", ""),
          entry("sort", ""),
          entry("tail", "n:"),
          entry("touch", "hd:r:t:"));

  private static final String CHECK_OPTIONS =
      """
      while getopts "$accepted" option; do [ "$option" != '?' ] || exit 64; done
      place=0
      for word; do
        place=$((place + 1))
        case $word in -?*) [ $place -lt $OPTIND ] || { echo "$0: no file $word" >&2; exit 64; } ;; esac
      done
      """;

  private static final String CHECK_PRIMARIES =
      """
      for word; do
        case $word in
          -cnewer | -exec | -mmin | -mtime | -name | -newer | -o | -print | -quit | -type) ;;
          -h | -t | -[0-9]*) ;;
          -*) echo "find: unknown primary $word" >&2; exit 64 ;;
        esac
      done
      """;

  private BsdTools() {}

  static Path install(Path bin) throws IOException {
    Files.createDirectories(bin);
    for (var tool : OPTIONS.entrySet()) {
      wrap(bin, tool.getKey(), "accepted=" + tool.getValue() + "\n" + CHECK_OPTIONS, tool.getKey());
    }
    wrap(bin, "find", CHECK_PRIMARIES, "find");
    wrap(bin, "tar", "", "bsdtar");
    wrap(bin, "perl", "", "perl");
    wrap(bin, "unzip", "", "unzip");
    Files.createSymbolicLink(bin.resolve("bash"), Path.of(BASH));
    return bin;
  }

  private static void wrap(Path bin, String name, String check, String real) throws IOException {
    write(bin.resolve(name), check + "exec '" + locate(real) + "' \"$@\"");
  }

  /** Writes a shell script that its owner may run. */
  static void write(Path file, String body) throws IOException {
    Files.writeString(file, "#!/bin/sh\n" + body);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  /** Returns a program's path, or else its name, so that only a test that runs it fails. */
  static String locate(String program) {
    return Stream.of(System.getenv("PATH").split(":", -1))
        .map(folder -> Path.of(folder, program))
        .filter(Files::isExecutable)
        .map(Path::toString)
        .findFirst()
        .orElse(program);
  }
}
