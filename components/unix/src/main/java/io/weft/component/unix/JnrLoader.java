package io.weft.component.unix;

import io.weft.internal.files.NativeLibraryFolder;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/**
 * Loads jnr, and the classes that use it, in a class loader of their own. jnr unpacks and links its
 * native library once in each class loader, and remembers a failure. So after a failure, such as a
 * shortage of descriptors, this class drops the loader and makes a new one for the next link.
 */
final class JnrLoader {
  /** With this set, jnr tries no other folder. As a lock, the literal is one for all frameworks. */
  private static final String FOLDER_PROPERTY = "jffi.extract.dir";

  private static final String PACKAGE = JnrLoader.class.getPackageName() + ".";

  /** Opens links. It is public because its implementation has another class loader. */
  public interface Opener {
    Link open(Setup setup, Deadline deadline) throws IOException;
  }

  private final List<URL> jars;
  private final Path parent;

  // Guarded by this.
  private @Nullable Opener opener;
  private @Nullable JarLoader loader;
  private boolean closed;

  /** Takes jnr's jars, and the folder in which to unpack them for a moment. */
  JnrLoader(List<URL> jars, Path parent) {
    this.jars = jars;
    this.parent = parent;
  }

  /** Loads jnr, unless that has succeeded before. An interrupt stays pending. */
  synchronized Opener load() throws IOException {
    if (closed) {
      throw new IOException("unix has been stopped");
    }
    if (opener == null) {
      // A stack that loses its race is interrupted, which would break jnr's channels.
      FutureTask<Opener> task = new FutureTask<>(this::unpackAndLoad);
      Threads.join(Threads.startDaemon("weft-unix-load", task));
      if (task.state() == Future.State.FAILED) {
        Resources.closeQuietly(loader);
        Throwable failure = task.exceptionNow();
        while (failure.getCause() != null) {
          failure = failure.getCause();
        }
        throw new IOException(
            "unix is unavailable: " + NativeLibraryFolder.explain(Text.reason(failure)), failure);
      }
      opener = task.resultNow();
    }
    return opener;
  }

  private Opener unpackAndLoad() throws IOException, ReflectiveOperationException {
    Path folder = Files.createTempDirectory(Files.createDirectories(parent), "weft-jffi-");
    synchronized (FOLDER_PROPERTY) {
      String before = System.setProperty(FOLDER_PROPERTY, folder.toString());
      try {
        loader = new JarLoader();
        loader.add(jars, folder);
        Object loaded = loader.loadClass(PACKAGE + "JnrOpener").getConstructor().newInstance();
        loader.closeCachedJars();
        return (Opener) loaded;
      } finally {
        if (before == null) {
          System.clearProperty(FOLDER_PROPERTY);
        } else {
          System.setProperty(FOLDER_PROPERTY, before);
        }
        Resources.closeQuietly(() -> remove(folder));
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
    Resources.closeQuietly(loader);
  }

  /** Defines jnr's classes and this package's. The rest of Weft comes from the bundle's loader. */
  private static final class JarLoader extends URLClassLoader {
    JarLoader() {
      super("jnr", new URL[0], ClassLoader.getPlatformClassLoader());
    }

    /** Copies the jars to that folder and opens them, after which the copies can be deleted. */
    void add(List<URL> jars, Path folder) throws IOException {
      for (int i = 0; i < jars.size(); i++) {
        Path copy = folder.resolve(i + ".jar");
        try (InputStream in = jars.get(i).openStream()) {
          Files.copy(in, copy);
        }
        addURL(copy.toUri().toURL());
      }
      // The JDK skips a jar that it cannot open.
      if (Collections.list(findResources(JarFile.MANIFEST_NAME)).size() < jars.size()) {
        throw new IOException("too many open files");
      }
    }

    /** jnr reads a resource by its URL, and the JDK would keep that jar open for good. */
    void closeCachedJars() throws IOException {
      for (URL manifest : Collections.list(findResources(JarFile.MANIFEST_NAME))) {
        ((JarURLConnection) manifest.openConnection()).getJarFile().close();
      }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      if (!name.startsWith("io.weft.")) {
        return super.findClass(name);
      }
      ClassLoader bundle = JnrLoader.class.getClassLoader();
      if (!name.startsWith(PACKAGE) || name.startsWith(JnrLoader.class.getName())) {
        return bundle.loadClass(name);
      }
      try (InputStream in = bundle.getResourceAsStream(name.replace('.', '/') + ".class")) {
        if (in == null) {
          throw new ClassNotFoundException(name);
        }
        byte[] code = in.readAllBytes();
        return defineClass(name, code, 0, code.length);
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }
}
