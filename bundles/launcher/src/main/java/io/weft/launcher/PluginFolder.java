package io.weft.launcher;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.BundleSource;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.wiring.FrameworkWiring;

/** Installs, updates and removes plug-ins as the jars in a folder change. It is thread-safe. */
final class PluginFolder implements BundleSource {
  private static final Log LOG = Log.sanitizing("io.weft.launcher");

  /** How long to wait for another thread's scan, or for Felix, which a plug-in can hold up. */
  private static final int WAIT_SECONDS = 20;

  private final Path folder;
  private final BundleContext context;
  private final FrameworkWiring wiring;
  private final List<String> classPathProblems;
  private final ReentrantLock lock = new ReentrantLock();
  private final Map<Path, Plugin> plugins = new TreeMap<>(); // guarded by lock
  private Map<Path, List<?>> fingerprints = Map.of(); // guarded by lock
  private volatile List<String> problems = List.of();
  private volatile boolean stopped;

  /** Makes one that reports {@code standingProblems} ahead of its own. */
  PluginFolder(Path folder, BundleContext system, List<String> classPathProblems) {
    this.folder = folder;
    this.context = system;
    this.wiring = system.getBundle().adapt(FrameworkWiring.class);
    this.classPathProblems = classPathProblems;
  }

  @Override
  public List<String> problems() {
    return problems;
  }

  @Override
  public void refresh() {
    try {
      // A plug-in's activator can lead back here, in the middle of a scan.
      if (lock.isHeldByCurrentThread()
          || !(lock.tryLock() || lock.tryLock(WAIT_SECONDS, SECONDS))) {
        return;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return;
    }
    // Felix gives up half-way on an interrupted thread.
    boolean interrupted = Thread.interrupted();
    try {
      if (!stopped) {
        scan();
      }
    } finally {
      lock.unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Makes later scans do nothing, as the framework is about to stop. */
  void stopScanning() {
    stopped = true;
  }

  private void scan() {
    List<String> lines = new ArrayList<>(classPathProblems);
    try {
      Map<Path, List<?>> found = list(lines);
      if (!found.equals(fingerprints)) {
        apply(found);
      }
    } catch (IOException | DirectoryIteratorException e) {
      // The plug-ins stay: a transient fault of a network file system must not close their links.
      lines.add("cannot list the plug-in folder " + folder + ": " + e.getClass().getSimpleName());
    } catch (RuntimeException e) {
      lines.add("cannot load the plug-ins in " + folder + ": " + Text.reason(e));
    }
    for (Plugin plugin : plugins.values()) {
      String problem = plugin.problem();
      if (problem != null) {
        lines.add(Text.printable(problem));
      }
    }
    for (String line : lines) {
      if (!problems.contains(line)) {
        LOG.warn(line);
      }
    }
    problems = List.copyOf(lines);
  }

  /**
   * Returns each jar with a value that changes when the jar does.
   *
   * @param refusals gets a line for the folder or each jar that is left out, as others can write it
   */
  private Map<Path, List<?>> list(List<String> refusals) throws IOException {
    Map<Path, List<?>> found = new HashMap<>();
    // A home that cannot be searched is no problem for somebody who has no plug-ins.
    if (plugins.isEmpty() ? !Files.exists(folder) : Files.notExists(folder)) {
      return found;
    }
    if (isRefused("the plug-in folder ", folder, refusals)) {
      return found;
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        String name = file.getFileName().toString();
        if (name.endsWith(".jar") && !name.startsWith(".")) {
          List<?> fingerprint = fingerprint(file);
          if (fingerprint.isEmpty()) {
            refusals.add(
                Text.printable("plug-in " + file + " is not a regular file, nor a link to one"));
          } else if (!isRefused("plug-in ", file, refusals)) {
            found.put(file, fingerprint);
          }
        }
      }
    }
    return found;
  }

  private static boolean isRefused(String kind, Path path, List<String> refusals)
      throws IOException {
    Optional<String> reason = PluginPermissions.whyInsecure(path);
    reason.ifPresent(why -> refusals.add(Text.printable(kind + path + " is refused: " + why)));
    return reason.isPresent();
  }

  private static List<?> fingerprint(Path file) {
    try {
      BasicFileAttributes now = Files.readAttributes(file, BasicFileAttributes.class);
      return Arrays.asList(
          now.size(), now.lastModifiedTime(), now.fileKey(), Files.isReadable(file));
    } catch (IOException danglingOrGone) {
      return List.of();
    }
  }

  /** Any change may fix or break any other plug-in, so each of them is looked at again. */
  private void apply(Map<Path, List<?>> found) {
    List<Bundle> removed = new ArrayList<>();
    for (Map.Entry<Path, Plugin> entry : Map.copyOf(plugins).entrySet()) {
      if (!Objects.equals(fingerprints.get(entry.getKey()), found.get(entry.getKey()))) {
        plugins.remove(entry.getKey());
        Bundle bundle = entry.getValue().uninstall();
        if (bundle != null) {
          removed.add(bundle);
        }
      }
    }
    fingerprints = found;
    found.keySet().forEach(file -> plugins.computeIfAbsent(file, Plugin::new));
    // New bundles come before the purge, so that those that used a replaced library find it again.
    plugins.values().forEach(plugin -> plugin.install(context));
    if (!removed.isEmpty()) {
      purge(removed);
    }
    plugins.values().forEach(plugin -> plugin.activate(wiring));
  }

  /** Cuts the wires to uninstalled bundles, after which their class loaders can be collected. */
  private void purge(List<Bundle> removed) {
    CountDownLatch done = new CountDownLatch(1);
    wiring.refreshBundles(removed, event -> done.countDown());
    try {
      if (!done.await(WAIT_SECONDS, SECONDS)) {
        LOG.warn("a removed plug-in of " + folder + " is still not unloaded");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
