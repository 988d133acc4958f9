package io.weft.cli.exec;

import io.weft.cli.shell.ProgramSearch;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;

/**
 * Describes a helper shell that acts when its input ends, and so even if this process is killed.
 */
public final class DetachedShell {
  private DetachedShell() {}

  /** In a session of its own, the shell also survives a SIGKILL of the process group. */
  public static ProcessBuilder of(String script, String... arguments) {
    List<String> command = new ArrayList<>();
    ProgramSearch.find("setsid", "/usr/bin:/bin").ifPresent(file -> command.add(file.toString()));
    command.addAll(List.of("/bin/sh", "-c", script, "weft"));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command).redirectError(Redirect.DISCARD);
  }
}
