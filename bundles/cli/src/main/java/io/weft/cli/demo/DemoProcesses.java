package io.weft.cli.demo;

import io.weft.cli.shell.ConsoleLog;
import io.weft.internal.files.TemporaryFolder;
import io.weft.lab.LabProcess;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Owns the demo's child processes and temporary folder, and removes them on close or exit. */
final class DemoProcesses implements Closeable {
  private final Path folder;

  // Guarded by this.
  private final List<LabProcess> children = new ArrayList<>();
  private boolean closed;

  DemoProcesses() throws IOException {
    synchronized (this) {
      Runtime.getRuntime().addShutdownHook(new Thread(this::interrupt, "weft-demo-exit"));
      folder = Files.createTempDirectory(TemporaryFolder.path(), "weft-demo-");
    }
  }

  Path folder() {
    return folder;
  }

  /** Starts a {@link DemoChild}. Its ticket goes by pipe, where other users cannot see it. */
  synchronized LabProcess start(String role, String ticket) throws IOException {
    if (closed) {
      throw new InterruptedIOException("the demo was stopped");
    }
    LabProcess child =
        DemoChild.start(
            role, DemoChild.command(role, folder, false).redirectError(Redirect.INHERIT));
    children.add(child);
    child.tell(ticket);
    return child;
  }

  private void interrupt() {
    ConsoleLog.silence();
    close();
  }

  @Override
  public synchronized void close() {
    closed = true;
    children.reversed().forEach(LabProcess::close);
    children.clear();
    if (folder != null) {
      delete(folder.toFile());
    }
  }

  /** Deletes a tree that holds no links, and which other processes may be deleting too. */
  static void delete(File file) {
    File[] entries = file.listFiles();
    for (File entry : entries == null ? new File[0] : entries) {
      delete(entry);
    }
    file.delete();
  }
}
