package io.weft.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds the external programs that the lab needs. */
final class Tools {
  /** A plain user's PATH often lacks the folders of {@code ip} and {@code nft}. */
  static final String PATH = System.getenv().getOrDefault("PATH", "/usr/bin") + ":/usr/sbin:/sbin";

  private Tools() {}

  /** Returns a program's path, or fails with the name of the Debian package that has it. */
  static String find(String program, String debianPackage) throws IOException {
    return Stream.of(PATH.split(":", -1))
        .map(folder -> Path.of(folder, program).toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst()
        .orElseThrow(
            () ->
                new IOException(
                    "the network lab needs the program %s: install the package %s"
                        .formatted(program, debianPackage)))
        .toString();
  }

  static void check() throws IOException {
    if (!System.getProperty("os.name").equals("Linux")) {
      throw new IOException("the network lab needs Linux, for its network namespaces");
    }
    find("unshare", "util-linux");
    find("nsenter", "util-linux");
    find("mount", "mount");
    find("ip", "iproute2");
    find("nft", "nftables");
  }

  static boolean isRoot() throws IOException {
    return Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0);
  }

  /** Returns the command for a small JVM that runs a class of this module. */
  static List<String> java(Class<?> main, String... args) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xlog:disable", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-XX:+UseSerialGC", "-Xmx256m", "--enable-native-access=ALL-UNNAMED"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(args));
    return command;
  }
}
