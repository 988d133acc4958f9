package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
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
    assertUsesOnly("framework-core/support", API + "|org\\.apache\\.commons\\.io.*");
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
