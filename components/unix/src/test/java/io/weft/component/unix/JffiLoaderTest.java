package io.weft.component.unix;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JffiLoaderTest {
  /** Runs in a class loader of its own, since jnr loads its library once in each. */
  public record InterruptedLoad(Path folder) implements Callable<Boolean> {
    @Override
    public Boolean call() throws Exception {
      Thread.currentThread().interrupt();
      new JffiLoader(folder).load();
      return Thread.interrupted();
    }
  }

  @Test
  void anInterruptedCallerStillLoadsItAndLeavesNoFile(@TempDir Path folder) throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      path.add(Path.of(entry).toUri().toURL());
    }
    try (var fresh =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      var load = fresh.loadClass(InterruptedLoad.class.getName()).getConstructor(Path.class);

      assertEquals(true, ((Callable<?>) load.newInstance(folder)).call());

      assertTrue(Files.readString(Path.of("/proc/self/maps")).contains(folder + "/weft-jffi-"));
    }
    assertEquals(List.of(), List.of(folder.toFile().list()));
    assertEquals(List.of(), List.of(new File(".").list((_, name) -> name.startsWith("jffi"))));
    assertNull(System.getProperty("jffi.extract.dir"));
  }
}
