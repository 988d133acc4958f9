package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Holds the rules of docs/internals/architecture.md on who may use whom, against the compiled
 * classes.
 */
class ImportRulesTest {
  private static final String API = "io\\.weft(\\.spi)?";
  private static final String SUPPORT = API + "|io\\.weft\\.(support|internal).*";
  private static final String PROTOCOL = SUPPORT + "|io\\.weft\\.(trust|bootstrap).*";
  private static final String OSGI = "|org\\.osgi\\..*";

  private static final int MAX_CLASS_CYCLE = 10;

  private static final Map<String, BuiltModule> MODULES = new TreeMap<>();

  @BeforeAll
  static void readTheClasses() throws IOException {
    for (String folder : BuiltModule.folders()) {
      MODULES.put(folder, BuiltModule.read(folder));
    }
    assertTrue(MODULES.get("components/zstd").uses().contains("com.github.luben.zstd"));
  }

  private static List<BuiltModule> components() {
    return MODULES.values().stream()
        .filter(each -> each.folder().startsWith("components/"))
        .toList();
  }

  private static void assertUsesOnly(String folder, String allowed) {
    assertEquals(List.of(), MODULES.get(folder).usesOf("(?!(" + allowed + ")$).*"), folder);
  }

  @Test
  void theApiAndTheLabNeedTheJdkAlone() {
    assertUsesOnly("framework-core/api", "");
    assertUsesOnly("bundles/lab", "");
  }

  @Test
  void eachLibraryUsesOnlyThoseBelowIt() {
    assertUsesOnly("framework-core/support", API + OSGI + "|org\\.apache\\.commons\\.io.*");
    assertUsesOnly("framework-core/protocol", SUPPORT);
    assertUsesOnly("assemblies", SUPPORT);
    assertUsesOnly("rendezvous-server", PROTOCOL);
    assertUsesOnly("framework-core/runtime", PROTOCOL + OSGI + "|io\\.weft\\.site");
  }

  @Test
  void ofWeftAComponentUsesOnlyTheApiAndTheSharedLibraries() {
    for (BuiltModule component : components()) {
      assertUsesOnly(component.folder(), PROTOCOL + "|(?!io\\.weft).*");
    }
  }

  @Test
  void nobodyUsesTheRuntimeOrAComponentAndOnlyTheLauncherUsesFelix() {
    MODULES.forEach(
        (folder, module) -> {
          assertEquals(List.of(), module.usesOf("io\\.weft\\.(runtime|component).*"), folder);
          assertEquals(
              folder.equals("bundles/launcher"),
              !module.usesOf("org\\.apache\\.felix.*").isEmpty(),
              folder);
        });
  }

  @Test
  void aComponentIsOneFlatPackageThatItDoesNotExport() {
    for (BuiltModule component : components()) {
      String name = component.manifest().getValue("Weft-Component");
      assertEquals("components/" + name, component.folder());
      assertEquals(Set.of("io.weft.component." + name.replace("-", "")), component.packages());
      assertNull(component.manifest().getValue("Export-Package"), name);
    }
    assertNull(MODULES.get("framework-core/runtime").manifest().getValue("Export-Package"));
  }

  /** Returns the references between Weft's classes, with each class mapped to a node. */
  private static Map<String, Set<String>> graph(UnaryOperator<String> node) {
    Map<String, Set<String>> graph = new TreeMap<>();
    for (BuiltModule module : MODULES.values()) {
      module
          .references()
          .forEach(
              (from, used) ->
                  graph
                      .computeIfAbsent(node.apply(from), _ -> new TreeSet<>())
                      .addAll(used.stream().map(node).toList()));
    }
    return graph;
  }

  /** Returns the sets of two or more nodes that can all reach each other. */
  private static Set<Set<String>> cycles(Map<String, Set<String>> graph) {
    Map<String, Set<String>> reachable = new TreeMap<>();
    for (String start : graph.keySet()) {
      Set<String> seen = new HashSet<>();
      for (Deque<String> next = new ArrayDeque<>(List.of(start)); !next.isEmpty(); ) {
        graph.get(next.pop()).stream()
            .filter(graph::containsKey)
            .filter(seen::add)
            .forEach(next::add);
      }
      reachable.put(start, seen);
    }
    Set<Set<String>> cycles = new HashSet<>();
    reachable.forEach(
        (start, seen) ->
            cycles.add(
                seen.stream()
                    .filter(other -> reachable.get(other).contains(start))
                    .collect(Collectors.toCollection(TreeSet::new))));
    cycles.removeIf(cycle -> cycle.size() < 2);
    return cycles;
  }

  /** The API and the SPI are one public interface, whose names are fixed. */
  @Test
  void packagesHaveNoCyclesExceptBetweenTheApiAndTheSpi() {
    assertEquals(Set.of(Set.of("io.weft", "io.weft.spi")), cycles(graph(BuiltModule::packageOf)));
  }

  /** The package {@code mpi} is left out, since other bindings dictate its classes. */
  @Test
  void classCyclesAreSmall() {
    Set<Set<String>> cycles = cycles(graph(name -> name));
    cycles.removeIf(cycle -> cycle.size() <= MAX_CLASS_CYCLE || cycle.contains("mpi.Comm"));

    assertEquals(Set.of(), cycles);
  }

  @Test
  void noTwoClassesShareAName() {
    Map<String, Set<String>> packagesByName = new TreeMap<>();
    for (String name : graph(each -> each).keySet()) {
      packagesByName
          .computeIfAbsent(name.substring(name.lastIndexOf('.') + 1), _ -> new TreeSet<>())
          .add(BuiltModule.packageOf(name));
    }
    packagesByName.remove("package-info");
    packagesByName.values().removeIf(packages -> packages.size() == 1);

    assertEquals(Map.of(), packagesByName);
  }

  @Test
  void thePluginLibraryHasOnlyTheDocumentedClassesAndThoseOfTheirSignatures() {
    String expected =
        """
        ProcessNode compress.Codec compress.CompressingLink dial.Calls dial.GatewayDriver
        fabric.DedicatedEndpoint fabric.Endpoint fabric.Fabric fabric.FabricDriver fabric.FabricWorker
        fabric.NoFabricException fabric.Slots
        fabric.Via flow.FrameTransport
        flow.Frames flow.Inbox flow.Wire foreign.Function foreign.Library foreign.Variable
        link.BlockingLink link.BrokenLinkException link.ClosingLink link.EventLoop
        link.LinkPoller link.SocketLink
        link.TlsLink proxy.ProxyCredentials proxy.ProxyDriver wire.FieldWriter wire.Fields
        """;

    assertEquals(
        List.of(expected.strip().split("\\s")),
        MODULES.get("framework-core/support").publicClasses().stream()
            .filter(name -> name.startsWith("io.weft.support."))
            .map(name -> name.substring("io.weft.support.".length()))
            .toList());
  }

  @Test
  void theRuntimeNamesNoComponent() {
    String name =
        components().stream()
            .map(component -> component.manifest().getValue("Weft-Component"))
            .collect(Collectors.joining("|", "(", ")"));
    Pattern assembly = Pattern.compile(name + "(/" + name + ")*");

    assertEquals(
        List.of(),
        MODULES.get("framework-core/runtime").texts().stream()
            .filter(assembly.asMatchPredicate())
            .toList());
  }

  @Test
  void theBomListsEveryArtifactAtTheVersionOfTheBuild() throws IOException {
    String bom = Files.readString(BuiltModule.CHECKOUT.resolve("bundles/bom/pom.xml"));
    Set<String> artifacts = new TreeSet<>(Set.of("weft-bom"));
    for (BuiltModule module : MODULES.values()) {
      artifacts.add(module.manifest().getValue("Bundle-SymbolicName"));
      assertHas(bom, "<version>" + module.manifest().getValue("Bundle-Version") + "<");
    }

    assertEquals(
        artifacts,
        Pattern.compile("<artifactId>(weft-.*)<")
            .matcher(bom)
            .results()
            .map(found -> found.group(1))
            .collect(Collectors.toCollection(TreeSet::new)));
  }
}
