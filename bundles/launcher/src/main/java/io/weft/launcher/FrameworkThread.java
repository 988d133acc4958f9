package io.weft.launcher;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.internal.files.TemporaryFolder;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.felix.framework.Felix;
import org.jspecify.annotations.Nullable;

/**
 * The thread that starts one framework, polls its plug-in folder, and stops it. It is a daemon
 * thread because Felix's threads inherit that status. It is separate from the caller so that an
 * interrupt cannot leave a framework half started or half stopped.
 */
final class FrameworkThread implements Runnable {
  private static final Log LOG = Log.sanitizing("io.weft.launcher");
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);

  /** The nodes have been closed by then, so this is for a plug-in that does not stop. */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(60);

  private final Path plugins;
  private final CompletableFuture<Engine> engine = new CompletableFuture<>();
  private final FutureTask<ClassPathBundles> classPath =
      new FutureTask<>(() -> ClassPathBundles.scan(FrameworkThread.class.getClassLoader()));
  private final AtomicBoolean stopping = new AtomicBoolean();
  private final CountDownLatch stopRequest = new CountDownLatch(1);
  private final Thread thread = new Thread(null, this, "weft-framework", 0, false);

  /** The cache, once the framework has started and until it is removed. Guarded by this. */
  private @Nullable FelixCacheFolder folder;

  private volatile @Nullable EmbeddedFelix running;

  private FrameworkThread(Path plugins) {
    this.plugins = plugins;
  }

  static FrameworkThread start(Path plugins) {
    FrameworkThread framework = new FrameworkThread(plugins);
    framework.thread.setDaemon(true);
    NodeShutdownHook.add(framework);
    framework.thread.start();
    return framework;
  }

  Engine awaitEngine() throws IOException {
    classPath.run(); // here, while the framework's thread loads Felix
    try {
      return engine.get(START_TIMEOUT.toNanos(), NANOSECONDS);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof ConfigException bad) {
        throw new ConfigException(Text.reason(bad), bad);
      }
      Throwable cause = e.getCause() != null ? e.getCause() : e;
      throw new IOException("Weft could not start: " + withRootCause(cause), cause);
    } catch (TimeoutException e) {
      throw new IOException(
          "Weft did not start in %s minutes: look for a plug-in in %s that never finishes starting"
              .formatted(START_TIMEOUT.toMinutes(), plugins),
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while Weft was starting");
    }
  }

  /** Felix's own message leaves out the system's reason. */
  private static String withRootCause(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return Text.reason(failure) + (root.equals(failure) ? "" : " (" + Text.reason(root) + ")");
  }

  /** Call it after {@link #awaitEngine}. */
  <T> List<T> services(Class<T> type) {
    return requireNonNull(running).services(type);
  }

  /**
   * Stops the framework and waits for that, unless it is stopping already: then the caller may be a
   * node that the stopping runtime is closing.
   */
  void stop() {
    if (!stopping.getAndSet(true)) {
      stopAndWait();
    }
  }

  @Override
  public void run() {
    try (FelixCacheFolder cache = FelixCacheFolder.create(TemporaryFolder.path());
        EmbeddedFelix felix = newFelix(cache)) {
      Engine started = felix.start(plugins);
      synchronized (this) {
        folder = cache;
      }
      running = felix;
      engine.complete(started);
      cache.removeStaleFolders();
      Threads.retryIfOutOfMemory(() -> watchPlugins(felix));
    } catch (Exception | Error e) {
      if (!engine.completeExceptionally(e)) {
        LOG.warn("the OSGi framework failed: " + Text.reason(e));
      }
    } finally {
      NodeShutdownHook.remove(this);
    }
  }

  private void watchPlugins(EmbeddedFelix felix) {
    try {
      while (!stopRequest.await(1, SECONDS)) {
        scanPlugins(felix);
      }
    } catch (InterruptedException e) {
      LOG.warn("the OSGi framework was interrupted, and stops");
    }
  }

  private synchronized void scanPlugins(EmbeddedFelix felix) {
    if (folder != null) {
      felix.scanPlugins();
    }
  }

  /** Removes the cache, which Felix needs only to install a bundle. */
  synchronized void removeFolder() {
    Resources.closeQuietly(folder);
    folder = null;
  }

  private EmbeddedFelix newFelix(FelixCacheFolder cache)
      throws IllegalAccessException, InterruptedException, ExecutionException {
    MethodHandles.lookup().ensureInitialized(Felix.class);
    classPath.run(); // does nothing if a caller got there first
    return new EmbeddedFelix(cache.storage(), classPath.get());
  }

  /** Stops the framework and waits for that, even if it is stopping already. */
  void stopAndWait() {
    stopping.set(true);
    stopRequest.countDown();
    Deadline deadline = Deadline.after(STOP_TIMEOUT);
    boolean interrupted = false;
    while (thread.isAlive() && !deadline.expired() && !thread.equals(Thread.currentThread())) {
      try {
        thread.join(deadline.timeoutMillis());
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
