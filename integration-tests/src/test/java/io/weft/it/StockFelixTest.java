package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Weft;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Weft's bundles in Felix's own launcher, with its default configuration. */
class StockFelixTest {
  private static final List<String> ASSEMBLIES = List.of("shm", "lz4/tls/tcp", "tls/relay");

  private static final Set<String> BUNDLES =
      Set.of(
          "weft-api",
          "weft-support",
          "weft-protocol",
          "weft-assemblies",
          "weft-runtime",
          "weft-shm",
          "weft-tcp",
          "weft-tls",
          "weft-relay",
          "weft-lz4",
          "lz4-java");

  private static final String GUEST =
      """
      package guest;

      import io.weft.*;
      import org.osgi.framework.*;

      public final class Guest implements BundleActivator {
        public void start(BundleContext context) {
          context.addFrameworkListener(event -> {
            if (event.getType() == FrameworkEvent.STARTED) {
              new Thread(() -> run(context)).start();
            }
          });
        }

        private void run(BundleContext context) {
          try {
            Engine engine = context.getService(context.getServiceReference(Engine.class));
            Node node = Weft.builder().name("guest").join(engine);
            String api = FrameworkUtil.getBundle(Engine.class).getSymbolicName();
            for (String assembly : System.getenv("ASSEMBLIES").split(" ")) {
              ConnectOptions options = ConnectOptions.DEFAULTS.withAssembly(assembly);
              try (Connection connection = node.connect("host", "s", options)) {
                byte[] greeting = connection.inputStream().readAllBytes();
                connection.outputStream().write(greeting);
                connection.outputStream().write(api.getBytes());
              }
            }
            context.getBundle(0).stop();
          } catch (Throwable e) {
            e.printStackTrace();
            System.exit(1);
          }
        }

        public void stop(BundleContext context) {}
      }
      """;

  private static final String MANIFEST =
      """
      Bundle-ManifestVersion: 2
      Bundle-SymbolicName: guest
      Bundle-Activator: guest.Guest
      Import-Package: io.weft;version="[1,2)",org.osgi.framework
      """;

  @TempDir Path temp;

  @Test
  void aBundleMovesBytesThroughTheEngineService() throws Exception {
    Path deploy = Files.createDirectory(temp.resolve("bundle"));
    Files.copy(BundleJars.build(temp, "Guest", GUEST, MANIFEST), deploy.resolve("guest.jar"));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      deploy(Path.of(entry), deploy);
    }
    assertEquals(BUNDLES.size() + 1, deploy.toFile().list().length);

    try (Grid grid = Weft.localGrid();
        Listener listener = grid.join("host").listen("s");
        WeftProcess felix = startFelix(grid)) {
      for (String assembly : ASSEMBLIES) {
        try (Connection connection = accept(listener, felix)) {
          connection.outputStream().write("hello ".getBytes(UTF_8));
          connection.shutdownOutput();
          assertEquals(
              "hello weft-api", new String(connection.inputStream().readAllBytes(), UTF_8));
          assertEquals(assembly, connection.assembly());
          assertEquals("guest.local", connection.peer());
        }
      }
      felix.assertExit(0);
    }
  }

  private static Connection accept(Listener listener, WeftProcess felix) {
    try {
      return listener.accept(Duration.ofSeconds(60));
    } catch (IOException e) {
      throw new AssertionError("no connection came from " + felix, e);
    }
  }

  private WeftProcess startFelix(Grid grid) throws Exception {
    Class<?> main = org.apache.felix.main.Main.class;
    Path felix = Path.of(main.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<String> command =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Dfelix.auto.deploy.action=install,start",
            "-jar",
            felix.toString());
    Map<String, String> variables =
        Map.of("WEFT_TICKET", grid.ticket(Grid.SITE), "ASSEMBLIES", String.join(" ", ASSEMBLIES));
    return new WeftProcess(WeftProcess.program(variables, command).directory(temp.toFile()));
  }

  /** Copies an entry of the class path if it is one of the bundles, as a jar. */
  private static void deploy(Path entry, Path folder) throws IOException {
    Path loose = entry.resolve(JarFile.MANIFEST_NAME);
    if (Files.isRegularFile(loose)) {
      try (InputStream in = Files.newInputStream(loose)) {
        String name = symbolicName(new Manifest(in));
        if (BUNDLES.contains(name)) {
          BundleJars.pack(entry, loose, folder.resolve(name + ".jar"));
        }
      }
    } else if (Files.isRegularFile(entry)) {
      try (JarFile jar = new JarFile(entry.toFile(), false)) {
        String name = symbolicName(jar.getManifest());
        if (BUNDLES.contains(name)) {
          Files.copy(entry, folder.resolve(name + ".jar"));
        }
      }
    }
  }

  private static String symbolicName(Manifest manifest) {
    return manifest == null
        ? ""
        : String.valueOf(manifest.getMainAttributes().getValue("Bundle-SymbolicName"));
  }
}
