package io.weft.component.unix;

import com.kenai.jffi.internal.StubLoader;
import io.weft.internal.files.NativeLibraryFolder;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Loads jnr's native library. Left to itself, jnr unpacks it through an interruptible channel, and
 * a stack that loses its race is interrupted. It then tries the working folder, leaves a file in
 * both places, and never tries again.
 */
final class JffiLoader {
  /** With this set, jnr tries no other folder. As a lock, the literal is one for all frameworks. */
  private static final String FOLDER_PROPERTY = "jffi.extract.dir";

  private final Path parent;

  // Guarded by this.
  private boolean tried;
  private boolean closed;

  /** Takes the folder in which to unpack the library for a moment. */
  JffiLoader(Path parent) {
    this.parent = parent;
  }

  /** Must come before any use of jnr. An interrupt stays pending. */
  synchronized void load() throws IOException {
    if (closed) {
      throw new IOException("unix has been stopped");
    }
    if (!tried) {
      unpackAndLoad();
      tried = true;
    }
    Throwable failure = StubLoader.getFailureCause();
    if (failure != null) {
      while (failure.getCause() != null) {
        failure = failure.getCause();
      }
      throw new IOException(
          "unix is unavailable: " + NativeLibraryFolder.explain(Text.reason(failure)), failure);
    }
  }

  private void unpackAndLoad() throws IOException {
    Path folder = Files.createTempDirectory(parent, "weft-jffi-");
    synchronized (FOLDER_PROPERTY) {
      String before = System.setProperty(FOLDER_PROPERTY, folder.toString());
      try {
        Executor ownThread = task -> Threads.startDaemon("weft-unix-load", task);
        CompletableFuture.supplyAsync(StubLoader::isLoaded, ownThread).join();
      } finally {
        if (before == null) {
          System.clearProperty(FOLDER_PROPERTY);
        } else {
          System.setProperty(FOLDER_PROPERTY, before);
        }
        remove(folder);
      }
    }
  }

  private static void remove(Path folder) throws IOException {
    File[] files = folder.toFile().listFiles();
    for (File file : files == null ? new File[0] : files) {
      Files.deleteIfExists(file.toPath());
    }
    Files.deleteIfExists(folder);
  }

  /** Waits for a load that is under way, so that the JVM does not exit in the middle of it. */
  synchronized void close() {
    closed = true;
  }
}
