package io.weft.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.log.Log;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/**
 * The bundles to install and the packages to export, as the manifests on the class path declare
 * them.
 *
 * @param loader the class loader of that class path
 * @param bundles the services and components, and the third-party bundles that they name
 * @param hostExports the packages that bundles share with the host, as in {@code Export-Package}
 * @param problems one line for each library that is missing
 */
record ClassPathBundles(
    ClassLoader loader, List<Entry> bundles, String hostExports, List<String> problems) {
  private static final Log LOG = Log.sanitizing("io.weft.launcher");

  /** A jar or a folder of classes. */
  record Entry(File file, ManifestHeaders headers) {
    boolean isService() {
      return headers.get("Weft-Bundle").equals("service");
    }

    boolean usesHostLoader() {
      return headers.get("Weft-Class-Loader").equals("host");
    }

    /** Returns the location from which Felix reads it in place. Felix decodes only percents. */
    String location() {
      return "reference:file:" + file.getPath().replace("%", "%25");
    }
  }

  /**
   * Asks the class loader for its manifests, which also finds the jars behind a {@code Class-Path}
   * header. Of two bundles with one symbolic name the first counts, as it does for classes.
   */
  static ClassPathBundles scan(ClassLoader loader) throws IOException {
    Map<String, Entry> byName = new LinkedHashMap<>();
    Set<String> exports = new LinkedHashSet<>();
    for (URL manifest : Collections.list(loader.getResources(JarFile.MANIFEST_NAME))) {
      Entry entry = read(manifest);
      if (entry != null) {
        byName.putIfAbsent(entry.headers.symbolicName(), entry);
        exports.add(entry.headers.get("Weft-Host-Exports"));
      }
    }
    byName.remove("");

    Map<String, Entry> bundles = new LinkedHashMap<>();
    List<String> problems = new ArrayList<>();
    for (Entry entry : byName.values()) {
      switch (entry.headers.get("Weft-Bundle")) {
        case "" -> {}
        // The host has these classes anyway, and only its own can be linked ahead of time.
        case "library" -> exports.add(entry.headers.get("Export-Package"));
        default -> addWithLibraries(entry, byName, bundles, problems);
      }
    }
    exports.remove("");
    return new ClassPathBundles(
        loader, List.copyOf(bundles.values()), String.join(",", exports), problems);
  }

  private static void addWithLibraries(
      Entry entry, Map<String, Entry> byName, Map<String, Entry> bundles, List<String> problems) {
    bundles.putIfAbsent(entry.headers.symbolicName(), entry);
    for (String listed : entry.headers.get("Weft-Libraries").split(",", -1)) {
      String name = listed.strip();
      Entry library = byName.get(name);
      if (library != null) {
        bundles.putIfAbsent(name, library);
      } else if (!name.isEmpty()) {
        problems.add(entry.file + " needs the bundle " + name + ": add it to the class path");
      }
    }
  }

  /** Returns null for what is not a plain file or folder, such as a jar within a jar. */
  private static @Nullable Entry read(URL manifest) {
    String url = manifest.getProtocol() + ":" + manifest.getPath();
    boolean jar = url.startsWith("jar:file:");
    String prefix = jar ? "jar:file:" : "file:";
    String suffix = (jar ? "!/" : "/") + JarFile.MANIFEST_NAME;
    if (!url.startsWith(prefix) || !url.endsWith(suffix)) {
      return null;
    }
    try {
      String path = url.substring(prefix.length(), url.length() - suffix.length());
      File file = new File(URLDecoder.decode(path.replace("+", "%2B"), UTF_8));
      return new Entry(file, ManifestHeaders.of(file));
    } catch (IOException | IllegalArgumentException e) {
      LOG.debug("skipped " + manifest, e);
      return null;
    }
  }
}
