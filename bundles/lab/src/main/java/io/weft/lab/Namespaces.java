package io.weft.lab;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The network, mount and host-name namespaces of one host. They are anonymous: a shell holds them
 * open, and cleans up when its input ends, which happens however this process exits.
 */
final class Namespaces {
  /**
   * Once its input ends, the holder kills whatever runs in its network namespace, and deletes the
   * host's folder. The last one deletes the lab's. It must not fork while it looks for processes.
   */
  private static final String HOLDER =
      """
      trap '' PIPE
      echo ready
      read -r nothing
      found=yes
      while [ "$found" ]; do
        found=
        for process in /proc/[0-9]*; do
          if [ "$process" != /proc/$$ ] && [ "$process/ns/net" -ef /proc/$$/ns/net ]; then
            kill -KILL "${process#/proc/}" && found=yes
          fi
        done
      done
      rm -rf -- "$1"
      rmdir -- "${1%/*}"
      exit 0
      """;

  private static final List<String> KINDS = List.of("--net", "--mount", "--uts");

  private final LabProcess holder;

  /** The options with which a plain user becomes the lab's root. */
  private final List<String> asRoot;

  /** Makes namespaces. For a plain user, all belong to the user namespace made with the first. */
  Namespaces(Path folder, @Nullable Namespaces first) throws IOException {
    asRoot = Tools.isRoot() ? List.of() : List.of("--user", "--preserve-credentials");
    // In a session of its own, the holder is spared by Ctrl-C.
    List<String> command = new ArrayList<>(List.of(Tools.find("setsid", "util-linux")));
    if (first != null && !asRoot.isEmpty()) {
      command.addAll(first.nsenter());
    }
    command.add("unshare");
    if (first == null && !asRoot.isEmpty()) {
      command.add("--map-root-user");
    }
    command.addAll(KINDS);
    command.addAll(List.of("sh", "-c", HOLDER, "weft-lab", folder.toString()));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("PATH", Tools.PATH);
    holder = new LabProcess("unshare", builder);
    try {
      holder.readLine();
    } catch (IOException e) {
      throw new IOException(
          "cannot make network namespaces (%s): the lab needs root with CAP_SYS_ADMIN, or a user for whom \"unshare -rn true\" works"
              .formatted(e.getMessage()),
          e);
    }
  }

  long pid() {
    return holder.pid();
  }

  /** Returns the prefix that makes a command run here, in that folder and with the same pid. */
  List<String> enter(Path workingFolder) throws IOException {
    if (!holder.isAlive()) {
      throw new IOException("the lab is closed");
    }
    List<String> command = nsenter();
    command.addAll(KINDS);
    command.addAll(List.of("--wd=/proc/" + pid() + "/root" + workingFolder, "--"));
    return command;
  }

  private List<String> nsenter() throws IOException {
    List<String> command = new ArrayList<>();
    command.addAll(List.of(Tools.find("nsenter", "util-linux"), "--target=" + pid()));
    command.addAll(asRoot);
    return command;
  }

  /** Tells the holder to start cleaning up. */
  void release() throws IOException {
    holder.endInput();
  }

  void awaitGone() throws IOException {
    holder.finish();
  }
}
