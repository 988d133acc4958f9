package io.weft.launcher;

import static io.weft.launcher.Conditions.assertContains;
import static io.weft.launcher.Conditions.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;
import org.apache.felix.framework.Felix;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.osgi.framework.wiring.BundleWiring;

class PluginFolderTest {
  @TempDir Path temp;
  private final Logger log = Logger.getLogger("io.weft.launcher");
  private final List<String> warnings = new ArrayList<>();
  private Felix felix;
  private Path folder;
  private PluginFolder plugins;

  public static final class Quiet implements BundleActivator {
    @Override
    public void start(BundleContext context) {}

    @Override
    public void stop(BundleContext context) {}
  }

  public static final class Failing implements BundleActivator {
    @Override
    public void start(BundleContext context) {
      throw new UnsatisfiedLinkError("no libfoo");
    }

    @Override
    public void stop(BundleContext context) {}
  }

  @BeforeEach
  void startFelix() throws Exception {
    log.setFilter(record -> !warnings.add(record.getMessage()));
    felix =
        new Felix(
            Map.of(
                "org.osgi.framework.storage", temp.resolve("cache").toString(),
                "felix.resolver.parallelism", "1",
                "felix.service.urlhandlers", "false"));
    felix.start();
    folder = temp.resolve("not/yet");
    plugins = new PluginFolder(folder, felix.getBundleContext(), List.of());
    plugins.refresh();
    assertEquals(List.of(), plugins.problems());
  }

  @AfterEach
  void stopFelix() throws Exception {
    felix.stop();
    felix.waitForStop(0);
    log.setFilter(null);
  }

  @Test
  void aComponentIsOnlyResolvedAndAnotherBundleIsStarted() throws IOException {
    drop("lazy.jar", Jars.bundle("lazy", Quiet.class, "Weft-Component: lazy"));
    drop("eager.jar", Jars.bundle("eager", Quiet.class));
    drop(".hidden.jar", Jars.bundle("hidden"));
    drop("notes.txt", new byte[1]);

    assertEquals(Bundle.RESOLVED, bundle("lazy").getState());
    assertEquals(Bundle.ACTIVE, bundle("eager").getState());
    assertNull(bundle("hidden"));
    assertEquals(List.of(), plugins.problems());
  }

  @Test
  void aChangedJarIsReplacedAndTheOthersAreLeftAlone() throws IOException {
    drop("other.jar", Jars.bundle("other"));
    Bundle other = bundle("other");
    drop("a.jar", Jars.bundle("a", "Bundle-Version: 1"));
    drop("a.jar", Jars.bundle("a", "Bundle-Version: 2.0.0.longer"));

    assertEquals(2, bundle("a").getVersion().getMajor());
    assertEquals(3, felix.getBundleContext().getBundles().length);
    assertSame(other, bundle("other"));
  }

  @Test
  void aRemovedLibraryLosesItsClassLoaderAndItsUserWaitsForItsReturn() throws Exception {
    byte[] library = Jars.bundle("library", Quiet.class, "Export-Package: lib");
    drop("library.jar", library);
    drop("user.jar", Jars.bundle("user", "Import-Package: lib"));
    WeakReference<ClassLoader> loader =
        new WeakReference<>(bundle("library").adapt(BundleWiring.class).getClassLoader());

    remove("library.jar");

    assertContains(onlyProblem(), "user.jar needs the package lib");
    await(
        "the class loader is collected",
        () -> {
          System.gc();
          return loader.refersTo(null);
        });
    drop("library.jar", library);
    assertEquals(Bundle.ACTIVE, bundle("user").getState());
    assertEquals(List.of(), plugins.problems());
  }

  @Test
  void aHalfCopiedJarIsReportedOnceAndInstalledWhenWhole() throws IOException {
    byte[] jar = Jars.bundle("a", Quiet.class);
    drop("a.jar", Arrays.copyOf(jar, jar.length / 2));
    plugins.refresh();
    assertContains(onlyProblem(), "a.jar is not a complete jar");
    assertEquals(plugins.problems(), warnings);

    drop("a.jar", jar);

    assertEquals(Bundle.ACTIVE, bundle("a").getState());
    assertEquals(List.of(), plugins.problems());
  }

  @Test
  void aDuplicateTakesOverWhenTheFirstIsRemoved() throws IOException {
    drop("z.jar", Jars.bundle("twin"));
    drop("a.jar", Jars.bundle("twin"));
    assertContains(onlyProblem(), "a.jar is twin 0.0.0", "already installed from", "z.jar");

    remove("z.jar");

    assertTrue(bundle("twin").getLocation().endsWith("a.jar"));
    assertEquals(List.of(), plugins.problems());
  }

  @Test
  void eachKindOfBadJarGetsALineAndHarmsNoOther() throws IOException {
    drop("1.jar", Jars.plain());
    drop("2.jar", Jars.bundle("two", "Import-Package: org.osgi.framework;version=\"[9,10)\""));
    drop("3.jar", Jars.bundle("three", Failing.class));
    drop("4.jar", Jars.bundle("four", "Import-Package: a,a"));
    drop("5.jar", Jars.bundle("five", "Bundle-Version: five"));
    Files.createDirectory(folder.resolve("6.jar"));
    drop("good.jar", Jars.bundle("good"));

    List<String> lines = plugins.problems();
    assertEquals(6, lines.size(), lines::toString);
    assertContains(lines.get(0), "1.jar is not an OSGi bundle");
    assertContains(lines.get(1), "2.jar needs the package org.osgi.framework from version 9");
    assertContains(lines.get(2), "3.jar failed to start", "no libfoo");
    assertContains(lines.get(3), "4.jar cannot be installed", "Duplicate import");
    assertContains(lines.get(4), "5.jar cannot be installed", "five");
    assertContains(lines.get(5), "6.jar is not a regular file");
    assertEquals(lines, warnings);
    assertEquals(Bundle.ACTIVE, bundle("good").getState());
  }

  @Test
  void aFileInPlaceOfTheFolderIsReported() throws IOException {
    Jars.write(folder, new byte[0]);
    plugins.refresh();
    assertContains(onlyProblem(), "cannot list the plug-in folder", "NotDirectory");
  }

  @Test
  void anInterruptedCallerStillGetsItsScanAndKeepsItsInterrupt() throws IOException {
    Jars.write(folder.resolve("a.jar"), Jars.bundle("a", Quiet.class));
    Thread.currentThread().interrupt();
    plugins.refresh();
    assertTrue(Thread.interrupted());
    assertEquals(Bundle.ACTIVE, bundle("a").getState());
  }

  @ParameterizedTest
  @ValueSource(strings = {"not", "not/yet", "not/yet/a.jar"})
  void whatOthersCanWriteOrReplaceIsRefusedUntilItIsMended(String open) throws IOException {
    Jars.write(folder.resolve("a.jar"), Jars.bundle("a", Quiet.class));
    setMode(temp.resolve(open), "757");
    assertNull(bundle("a"));
    assertContains(onlyProblem(), "is refused", "chmod go-w " + temp.toRealPath().resolve(open));

    setMode(temp.resolve(open), "755");
    assertEquals(Bundle.ACTIVE, bundle("a").getState());
  }

  @Test
  void aStickyParentIsSafeButAStickyFolderIsNot() throws IOException {
    drop("a.jar", Jars.bundle("a"));
    setMode(folder.getParent(), "1777");
    assertEquals(List.of(), plugins.problems());

    setMode(folder, "1777");
    assertContains(onlyProblem(), "the plug-in folder", "mode 1777");
    assertNull(bundle("a"));
  }

  @Test
  void aLinkIsFollowedThroughEachFolderOnItsWay() throws IOException {
    Jars.write(temp.resolve("safe/a.jar"), Jars.bundle("a"));
    Path hop = Files.createDirectory(temp.resolve("hop"));
    Files.createSymbolicLink(hop.resolve("a.jar"), temp.resolve("safe/a.jar"));
    Files.createSymbolicLink(
        Files.createDirectories(folder).resolve("a.jar"), Path.of("../../hop/a.jar"));
    setMode(hop, "755");
    assertEquals(Bundle.ACTIVE, bundle("a").getState());

    setMode(hop, "777");
    assertContains(onlyProblem(), "a.jar is refused", "hop (mode 777)");
  }

  @Test
  @EnabledIfSystemProperty(named = "user.name", matches = "root", disabledReason = "needs root")
  void onlyTheUsersPrivateGroupMayWriteAndNoOtherUserMayOwn() throws IOException {
    drop("a.jar", Jars.bundle("a"));
    setMode(folder, "775");
    assertEquals(List.of(), plugins.problems());

    Files.setAttribute(folder, "unix:gid", 4711);
    plugins.refresh();
    assertContains(onlyProblem(), "mode 775");

    Files.setAttribute(folder.resolve("a.jar"), "unix:uid", 4711);
    setMode(folder, "755");
    assertContains(onlyProblem(), "a.jar belongs to uid 4711");
  }

  private void setMode(Path path, String octal) throws IOException {
    Files.setAttribute(path, "unix:mode", Integer.parseInt(octal, 8));
    plugins.refresh();
  }

  private void drop(String name, byte[] jar) throws IOException {
    Jars.write(folder.resolve(name), jar);
    plugins.refresh();
  }

  private void remove(String name) throws IOException {
    Files.delete(folder.resolve(name));
    plugins.refresh();
  }

  private String onlyProblem() {
    assertEquals(1, plugins.problems().size(), plugins.problems()::toString);
    return plugins.problems().getFirst();
  }

  private Bundle bundle(String name) {
    return Arrays.stream(felix.getBundleContext().getBundles())
        .filter(bundle -> name.equals(bundle.getSymbolicName()))
        .findFirst()
        .orElse(null);
  }
}
