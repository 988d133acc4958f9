package io.weft.launcher;

import static io.weft.launcher.Conditions.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConfigException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

class ClassPathBundlesTest {
  @TempDir Path temp;

  /** Fails with the identity of the host class that it sees, which is how the test hears of it. */
  public static final class UsesHost implements BundleActivator {
    @Override
    public void start(BundleContext context) throws ClassNotFoundException {
      Class.forName("jdk.net.ExtendedSocketOptions");
      Class.forName("javax.net.ssl.SSLEngine");
      throw new IllegalStateException(
          "saw " + System.identityHashCode(Class.forName("org.junit.jupiter.api.Test")));
    }

    @Override
    public void stop(BundleContext context) {}
  }

  @Test
  void findsMarkedBundlesAndTheirLibrariesBehindAManifestOnlyJar() throws IOException {
    jar("a.jar", Jars.bundle("a", "Weft-Bundle: component", "Weft-Libraries: used, absent"));
    jar("used.jar", Jars.bundle("used"));
    jar("unused.jar", Jars.bundle("unused"));
    jar("again.jar", Jars.bundle("a", "Weft-Bundle: component"));
    Path meta = Files.createDirectories(temp.resolve("classes/META-INF"));
    try (OutputStream out = Files.newOutputStream(meta.resolve("MANIFEST.MF"))) {
      Jars.bundleManifest("b", "Weft-Bundle: service").write(out);
    }

    ClassPathBundles found =
        scan(
            jar(
                "boot.jar",
                Jars.plain("Class-Path: a.jar used.jar unused.jar again.jar classes/")));

    assertEquals(
        List.of("a.jar", "used.jar", "classes"),
        found.bundles().stream().map(entry -> entry.file().getName()).toList());
    assertEquals(1, found.problems().size());
    assertContains(found.problems().getFirst(), "a.jar needs the bundle absent");
  }

  @Test
  void bundlesSeeTheJdkAndWhatAHostJarExportsEvenFromAnOddFolder() throws Exception {
    Path host = jar("host.jar", Jars.plain("Weft-Host-Exports: org.junit.jupiter.api;version=5"));
    String imports = "org.osgi.framework,jdk.net,javax.net.ssl,org.junit.jupiter.api;version=5";
    Path service =
        jar(
            "100% a+b %41/s.jar",
            Jars.bundle("s", UsesHost.class, "Weft-Bundle: service", "Import-Package: " + imports));

    assertContains(startFailure(host, service), "saw " + System.identityHashCode(Test.class));
    assertContains(startFailure(service), "s on the class path", "org.junit.jupiter.api");
  }

  @Test
  void aClassPathWithoutTheRuntimeSaysSo() throws Exception {
    assertContains(startFailure(), "weft-runtime is not on the class path");
  }

  private String startFailure(Path... jars) throws Exception {
    try (EmbeddedFelix felix =
        new EmbeddedFelix(Files.createTempDirectory(temp, "cache"), scan(jars))) {
      return assertThrows(ConfigException.class, () -> felix.start(temp.resolve("none")))
          .getMessage();
    }
  }

  private Path jar(String name, byte[] bytes) throws IOException {
    return Jars.write(temp.resolve(name), bytes);
  }

  private static ClassPathBundles scan(Path... entries) throws IOException {
    URL[] urls = new URL[entries.length];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = entries[i].toUri().toURL();
    }
    try (URLClassLoader loader = new URLClassLoader(urls, null)) {
      return ClassPathBundles.scan(loader);
    }
  }
}
