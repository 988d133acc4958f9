package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;

/** Builds bundles from source, so that their classes are on no class path. */
final class BundleJars {
  private BundleJars() {}

  /** Builds the filter of the manual, after an edit to its source and manifest. */
  static Path xor(Path work, UnaryOperator<String> edit) throws IOException {
    String manual =
        Files.readString(Path.of(System.getProperty("weft.checkout"), "docs/guides/components.md"));
    return build(
        work, "Xor", edit.apply(block(manual, "java")), edit.apply(block(manual, "properties")));
  }

  static Path build(Path work, String className, String source, String manifest)
      throws IOException {
    Path folder = Files.createTempDirectory(work, className);
    Path file = Files.writeString(folder.resolve(className + ".java"), source);
    Path classes = folder.resolve("classes");
    String classPath = System.getProperty("java.class.path");
    run("javac", "-proc:none", "-cp", classPath, "-d", classes.toString(), file.toString());
    Path jar = folder.resolve(className + ".jar");
    pack(classes, Files.writeString(folder.resolve("manifest"), manifest), jar);
    return jar;
  }

  static void pack(Path classes, Path manifest, Path jar) {
    run("jar", "-cfm", jar.toString(), manifest.toString(), "-C", classes.toString(), ".");
  }

  private static String block(String markdown, String language) {
    Matcher block = Pattern.compile("(?s)```" + language + "\n(.*?)```").matcher(markdown);
    assertTrue(block.find(), "the manual has no " + language + " block");
    return block.group(1);
  }

  private static void run(String tool, String... args) {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text);
    assertEquals(0, ToolProvider.findFirst(tool).orElseThrow().run(out, out, args), text::toString);
  }
}
