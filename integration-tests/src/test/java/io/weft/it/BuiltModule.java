package io.weft.it;

import static java.util.stream.Collectors.toCollection;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.StringEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.lang.reflect.AccessFlag;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.jar.Attributes;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the compiled classes of one Maven module mention.
 *
 * @param folder relative to the checkout
 * @param references for each of its top-level classes, the top-level classes that it refers to
 * @param publicClasses its public top-level classes
 * @param texts its string constants
 */
record BuiltModule(
    String folder,
    Attributes manifest,
    Map<String, Set<String>> references,
    Set<String> publicClasses,
    Set<String> texts) {
  static final Path CHECKOUT = Path.of(System.getProperty("weft.checkout"));

  private static final Pattern DESCRIPTOR = Pattern.compile("L((?:\\w+/)+[\\w$]+)[;<]");

  /** Returns the folders of the modules that make a jar for users. */
  static List<String> folders() throws IOException {
    List<String> folders = new ArrayList<>();
    addFolders(CHECKOUT, folders);
    folders.remove("integration-tests");
    return folders;
  }

  private static void addFolders(Path folder, List<String> folders) throws IOException {
    String pom = Files.readString(folder.resolve("pom.xml"));
    if (!pom.contains("<packaging>pom<")) {
      folders.add(CHECKOUT.relativize(folder).toString());
    }
    for (Matcher module = Pattern.compile("<module>(.*)<").matcher(pom); module.find(); ) {
      addFolders(folder.resolve(module.group(1)), folders);
    }
  }

  static BuiltModule read(String folder) throws IOException {
    Path classes = CHECKOUT.resolve(folder).resolve("target/classes");
    BuiltModule module;
    try (InputStream in = Files.newInputStream(classes.resolve("META-INF/MANIFEST.MF"))) {
      Attributes manifest = new Manifest(in).getMainAttributes();
      module = new BuiltModule(folder, manifest, new TreeMap<>(), new TreeSet<>(), new HashSet<>());
    }
    try (Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(each -> each.toString().endsWith(".class")).toList()) {
        module.add(ClassFile.of().parse(file));
      }
    }
    return module;
  }

  private void add(ClassModel type) {
    String name = type.thisClass().asInternalName();
    if (type.flags().has(AccessFlag.PUBLIC) && !name.contains("$")) {
      publicClasses.add(topLevel(name));
    }
    Set<String> uses = references.computeIfAbsent(topLevel(name), _ -> new TreeSet<>());
    for (PoolEntry entry : type.constantPool()) {
      switch (entry) {
        case StringEntry text -> texts.add(text.stringValue());
        case ClassEntry used when !used.asSymbol().isArray() ->
            uses.add(topLevel(used.asInternalName()));
        case Utf8Entry text ->
            DESCRIPTOR
                .matcher(text.stringValue())
                .results()
                .forEach(used -> uses.add(topLevel(used.group(1))));
        default -> {}
      }
    }
  }

  private static String topLevel(String internalName) {
    return internalName.replaceAll("\\$.*", "").replace('/', '.');
  }

  static String packageOf(String className) {
    return className.substring(0, Math.max(0, className.lastIndexOf('.')));
  }

  /** Returns its own packages. */
  Set<String> packages() {
    return references.keySet().stream()
        .map(BuiltModule::packageOf)
        .collect(toCollection(TreeSet::new));
  }

  /** Returns the packages that it refers to, except its own and the JDK's. */
  Set<String> uses() {
    Set<String> uses = new TreeSet<>();
    references.values().forEach(used -> used.forEach(name -> uses.add(packageOf(name))));
    uses.removeAll(packages());
    ModuleLayer.boot().modules().forEach(jdk -> uses.removeAll(jdk.getPackages()));
    uses.remove("org.jspecify.annotations");
    return uses;
  }

  /** Returns the packages that it uses and that match. */
  List<String> usesOf(String regex) {
    return uses().stream().filter(name -> name.matches(regex)).toList();
  }
}
