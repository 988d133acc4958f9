package io.weft.launcher;

import static io.weft.launcher.Conditions.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Engine;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

class FelixLauncherTest {
  private static final String RUNNING = "io.weft.test.running";

  @TempDir Path temp;

  public static final class Flag implements BundleActivator {
    @Override
    public void start(BundleContext context) {
      System.setProperty(RUNNING, "true");
    }

    @Override
    public void stop(BundleContext context) {
      System.clearProperty(RUNNING);
    }
  }

  @AfterEach
  void noFrameworkThreadIsLeft() throws Exception {
    await("the framework's threads end", () -> frameworkThreads().isEmpty());
  }

  @Test
  void leasesShareAFrameworkThatStopsWithTheLast() throws IOException {
    Jars.write(temp.resolve("flag.jar"), Jars.bundle("flag", Flag.class));
    Launcher.Lease first = new FelixLauncher().launch(temp);
    try (Launcher.Lease second = new FelixLauncher().launch(temp.resolve("."));
        Launcher.Lease apart = new FelixLauncher().launch(temp.resolve("other"))) {
      assertSame(first.engine(), second.engine());
      assertNotSame(first.engine(), apart.engine());
      first.close();
      first.close();
      assertTrue(Boolean.getBoolean(RUNNING));
      assertFalse(frameworkThreads().isEmpty());
      assertTrue(frameworkThreads().stream().allMatch(Thread::isDaemon));
      Thread.currentThread().interrupt();
    }
    assertTrue(Thread.interrupted());
    assertFalse(Boolean.getBoolean(RUNNING));
  }

  @Test
  void theFolderIsWatchedWithoutBeingAsked() throws Exception {
    Path folder = temp.resolve("later");
    try (Launcher.Lease _ = new FelixLauncher().launch(folder)) {
      Path jar = Jars.write(folder.resolve("flag.jar"), Jars.bundle("flag", Flag.class));
      await("the plug-in starts", () -> Boolean.getBoolean(RUNNING));
      Files.delete(jar);
      await("the plug-in stops", () -> !Boolean.getBoolean(RUNNING));
    }
  }

  @Test
  void theRuntimeIsLoadedWhereAnAotCacheCanLinkIt() throws IOException {
    try (Launcher.Lease lease = new FelixLauncher().launch(temp)) {
      assertSame(getClass().getClassLoader(), lease.engine().getClass().getClassLoader());
    }
  }

  @Test
  void everyShippedComponentLoads() throws IOException {
    try (Launcher.Lease lease = new FelixLauncher().launch(temp)) {
      Engine.Inventory inventory = lease.engine().inventory();
      assertEquals(List.of(), inventory.problems());
      List<String> names = inventory.components().stream().map(c -> c.descriptor().name()).toList();
      assertTrue(names.containsAll(List.of("lz4", "relay", "shm", "tcp", "tls")), names::toString);
    }
  }

  @Test
  void aLocalGridConnectsItsNodesAndClosesThem() throws IOException {
    Grid grid = Weft.localGrid();
    Node a;
    try (grid;
        Node b = grid.builder("far").name("b").join();
        Listener listener = b.listen("s")) {
      a = grid.join("a");
      try (Connection out = a.connect("b.far", "s");
          Connection in = listener.accept()) {
        out.outputStream().write(42);
        assertEquals(42, in.inputStream().read());
        assertEquals("a.local", in.peer());
      }
      assertThrows(IllegalArgumentException.class, () -> grid.ticket("no site"));
    }
    assertThrows(IOException.class, () -> a.listen("s"));
    assertThrows(IOException.class, () -> grid.join("c"));
  }

  private static List<Thread> frameworkThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("Felix.*|weft-framework.*"))
        .toList();
  }
}
