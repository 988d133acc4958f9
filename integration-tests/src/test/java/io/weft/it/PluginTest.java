package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import io.weft.launcher.FelixLauncher;
import io.weft.spi.Deadline;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.wiring.BundleWiring;

/** Jars come and go in the plug-in folders of two running nodes, each in its own framework. */
class PluginTest {
  @TempDir static Path work;
  private static Path xor;

  @TempDir Path pluginsOfA;
  @TempDir Path pluginsOfB;
  private final List<AutoCloseable> open = new ArrayList<>();
  private Launcher.Lease frameworkOfA;
  private Launcher.Lease frameworkOfB;
  private Node a;
  private Listener listener;

  private record Pair(Connection out, Connection in) {
    String carry(String text) throws IOException {
      out.outputStream().write(text.getBytes(UTF_8));
      return new String(in.inputStream().readNBytes(text.length()), UTF_8);
    }
  }

  @BeforeAll
  static void buildFilter() throws IOException {
    xor = BundleJars.xor(work, text -> text);
  }

  @BeforeEach
  void joinNodes() throws IOException {
    Grid grid = own(Weft.localGrid());
    Launcher launcher = new FelixLauncher();
    frameworkOfA = own(launcher.launch(pluginsOfA));
    frameworkOfB = own(launcher.launch(pluginsOfB));
    a = own(grid.builder(Grid.SITE).name("a").plugins(pluginsOfA).join());
    listener = own(grid.builder(Grid.SITE).name("b").plugins(pluginsOfB).join()).listen("s");
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable resource : open.reversed()) {
      resource.close();
    }
  }

  @Test
  void aDroppedFilterChangesTheBytesOfTheVeryNextConnection() throws IOException {
    // One end leaves the bytes alone, and so shows what the other did to them.
    Path transparent = BundleJars.xor(work, text -> text.replace(" ^ mask", ""));
    assertContains(failure("xor/tcp"), "xor");

    drop(xor, pluginsOfA);
    assertContains(failure("xor/tcp"), "lacks the component xor; install it there too");
    drop(transparent, pluginsOfB);
    Pair pair = connect("xor:mask=32/tcp");

    assertEquals("xor:mask=32/tcp", pair.in.assembly());
    assertEquals("WEFT", pair.carry("weft"));
    assertEquals("warp", new Pair(pair.in, pair.out).carry("WARP"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"xor/shm", "xor/tls/tcp", "lz4/xor/tcp"})
  void removalClosesOnlyItsLinksAndFreesItsClassLoader(String assembly) throws Exception {
    Path jarOfA = drop(xor, pluginsOfA);
    Path jarOfB = drop(xor, pluginsOfB);
    Pair bystander = connect(assembly.replace("xor/", ""));
    Pair closed = connect(assembly);
    closed.out.close();
    closed.in.close();
    Pair user = connect(assembly);
    assertEquals("before", user.carry("before"));
    Future<Integer> blocked = user.out.readAsync(ByteBuffer.allocate(1));
    WeakReference<ClassLoader> loaderOfA = xorLoader(frameworkOfA);
    WeakReference<ClassLoader> loaderOfB = xorLoader(frameworkOfB);

    Files.delete(jarOfA);

    Throwable woken = assertThrows(ExecutionException.class, blocked::get).getCause();
    assertContains(woken.getMessage(), "the component xor was removed");
    assertThrows(IOException.class, () -> user.out.outputStream().write(1));
    assertThrows(IOException.class, () -> user.in.inputStream().read());
    assertEquals("after", bystander.carry("after"));
    try {
      awaitCollected(loaderOfA);
      Files.delete(jarOfB);
      awaitCollected(loaderOfB);
    } finally {
      Reference.reachabilityFence(List.of(user, closed, blocked));
    }
    assertContains(failure(assembly), "xor");
  }

  @Test
  void aPluginForALaterSpiIsRefusedWithTheVersions() throws IOException {
    drop(BundleJars.xor(work, text -> text.replace("SPI_VERSION", "SPI_VERSION + 98")), pluginsOfA);

    assertContains(frameworkOfA.engine().inventory().toString(), "SPI", "99");
    assertContains(failure("xor/tcp"), "SPI", "99");
  }

  @Test
  void aPluginThatImportsALaterSpiPackageIsReported() throws IOException {
    drop(BundleJars.xor(work, text -> text.replace("[1,2)", "[1.99,2)")), pluginsOfA);

    String reason = "xor.jar needs the package io.weft.spi from version 1.99";
    assertContains(failure("xor/tcp"), reason);
    assertContains(frameworkOfA.engine().inventory().problems().toString(), reason);
  }

  @Test
  void aBrokenJarIsReportedAtEitherEndUntilItIsMended() throws IOException {
    byte[] half = Arrays.copyOf(Files.readAllBytes(xor), 500);
    Path jarOfA = Files.write(pluginsOfA.resolve("xor.jar"), half);
    Path jarOfB = Files.write(pluginsOfB.resolve("xor.jar"), half);
    assertContains(
        frameworkOfA.engine().inventory().problems().toString(), jarOfA + " is not a complete jar");
    assertContains(failure("xor/tcp"), jarOfA + " is not a complete jar");

    drop(xor, pluginsOfA);
    assertContains(failure("xor/tcp"), jarOfB + " is not a complete jar");

    drop(xor, pluginsOfB);
    assertEquals("mended", connect("xor/tcp").carry("mended"));
    assertEquals(List.of(), frameworkOfA.engine().inventory().problems());
  }

  @Test
  void theLz4BundleStartsOnlyWhenAnAssemblyNamesIt() throws IOException {
    assertEquals("plain", connect("tcp").carry("plain"));
    for (Launcher.Lease framework : List.of(frameworkOfA, frameworkOfB)) {
      assertEquals(Bundle.INSTALLED, RunningBundles.named(framework, "weft-lz4").getState());
      assertEquals(Bundle.INSTALLED, RunningBundles.named(framework, "lz4-java").getState());
    }

    assertEquals("packed", connect("lz4/tcp").carry("packed"));
    assertEquals(Bundle.ACTIVE, RunningBundles.named(frameworkOfB, "weft-lz4").getState());
  }

  private Pair connect(String assembly) throws IOException {
    Connection out = a.connect("b", "s", ConnectOptions.DEFAULTS.withAssembly(assembly));
    return new Pair(out, listener.accept());
  }

  private String failure(String assembly) {
    return assertThrows(IOException.class, () -> connect(assembly)).getMessage();
  }

  private static Path drop(Path jar, Path folder) throws IOException {
    return Files.write(folder.resolve("xor.jar"), Files.readAllBytes(jar));
  }

  private static WeakReference<ClassLoader> xorLoader(Launcher.Lease framework) {
    ClassLoader loader =
        RunningBundles.named(framework, "example.xor").adapt(BundleWiring.class).getClassLoader();
    assertNotNull(loader);
    return new WeakReference<>(loader);
  }

  private static void awaitCollected(WeakReference<ClassLoader> loader) throws Exception {
    Deadline deadline = Deadline.after(Duration.ofSeconds(60));
    while (!loader.refersTo(null)) {
      assertFalse(deadline.expired(), "something still holds the plug-in's class loader");
      System.gc();
      Thread.sleep(100);
    }
  }

  private static void assertContains(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), "no \"" + part + "\" in: " + text);
    }
  }

  private <T extends AutoCloseable> T own(T resource) {
    open.add(resource);
    return resource;
  }
}
