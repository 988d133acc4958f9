package io.weft.it;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.StringEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
 * @param packages its own
 * @param uses the packages that it refers to, but for its own and the JDK's
 * @param texts its string constants
 */
record BuiltModule(
    String folder, Attributes manifest, Set<String> packages, Set<String> uses, Set<String> texts) {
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
      module = new BuiltModule(folder, manifest, new TreeSet<>(), new TreeSet<>(), new HashSet<>());
    }
    try (Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(each -> each.toString().endsWith(".class")).toList()) {
        module.packages.add(packageOf(classes.relativize(file).toString()));
        ClassFile.of().parse(file).constantPool().forEach(module::note);
      }
    }
    module.uses.removeAll(module.packages);
    ModuleLayer.boot().modules().forEach(jdk -> module.uses.removeAll(jdk.getPackages()));
    module.uses.remove("org.jspecify.annotations");
    return module;
  }

  private void note(PoolEntry entry) {
    switch (entry) {
      case StringEntry text -> texts.add(text.stringValue());
      case ClassEntry type when !type.asSymbol().isArray() ->
          uses.add(packageOf(type.asInternalName()));
      case Utf8Entry text ->
          DESCRIPTOR
              .matcher(text.stringValue())
              .results()
              .forEach(type -> uses.add(packageOf(type.group(1))));
      default -> {}
    }
  }

  private static String packageOf(String file) {
    return file.substring(0, Math.max(0, file.lastIndexOf('/'))).replace('/', '.');
  }

  /** Returns the packages that it uses and that match. */
  List<String> usesOf(String regex) {
    return uses.stream().filter(name -> name.matches(regex)).toList();
  }
}
