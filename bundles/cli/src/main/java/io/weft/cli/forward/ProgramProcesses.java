package io.weft.cli.forward;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The processes of a program, as Linux's {@code /proc} shows them: its descendants, and those that
 * have lost their parent but inherited a variable.
 *
 * @param variable as {@code NAME=value}
 */
record ProgramProcesses(long pid, String variable) {
  /**
   * Returns whether one has the socket open, or its descriptors cannot be seen: it is setgid, or
   * the host has no {@code /proc}.
   */
  boolean mayHoldSocket(long inode) {
    if (!Files.exists(Path.of("/proc/self"))) {
      return true;
    }
    String link = "socket:[" + inode + "]";
    return ProcessHandle.of(pid).stream()
            .flatMap(first -> Stream.concat(Stream.of(first), first.descendants()))
            .anyMatch(process -> mayHold(process, link))
        || ProcessHandle.allProcesses()
            .anyMatch(process -> hasVariable(process) && mayHold(process, link));
  }

  private boolean hasVariable(ProcessHandle process) {
    try {
      String all = new String(Files.readAllBytes(folderOf(process).resolve("environ")), UTF_8);
      return ("\0" + all).contains("\0" + variable + "\0");
    } catch (IOException goneOrAnotherUsers) {
      return false;
    }
  }

  private static boolean mayHold(ProcessHandle process, String link) {
    try (DirectoryStream<Path> descriptors =
        Files.newDirectoryStream(folderOf(process).resolve("fd"))) {
      for (Path descriptor : descriptors) {
        try {
          if (Files.readSymbolicLink(descriptor).toString().equals(link)) {
            return true;
          }
        } catch (NoSuchFileException closedMeanwhile) {
          // The next one may still be it.
        }
      }
      return false;
    } catch (AccessDeniedException e) {
      // A zombie's folder belongs to root too, but it has no command line.
      return hasCommandLine(process);
    } catch (IOException | DirectoryIteratorException gone) {
      return false;
    }
  }

  private static boolean hasCommandLine(ProcessHandle process) {
    try {
      return Files.readAllBytes(folderOf(process).resolve("cmdline")).length > 0;
    } catch (IOException gone) {
      return false;
    }
  }

  private static Path folderOf(ProcessHandle process) {
    return Path.of("/proc", Long.toString(process.pid()));
  }
}
