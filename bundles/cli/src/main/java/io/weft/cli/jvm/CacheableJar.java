package io.weft.cli.jvm;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Copies the classes of a library in a form that an AOT cache can hold. Java 25 leaves out class
 * files that have no stack maps, such as picocli's, which are compiled for Java 5. Loading those
 * takes longer than all else in a short command.
 */
public final class CacheableJar {
  /** Code that is built again gets its stack maps. */
  private static final ClassTransform UPGRADE =
      ClassTransform.dropping(ClassFileVersion.class::isInstance)
          .andThen(ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL))
          .andThen(
              ClassTransform.endHandler(type -> type.withVersion(ClassFile.JAVA_7_VERSION, 0)));

  private CacheableJar() {}

  /** Tells whether a file is such a copy, which belongs to a cache and not to the installation. */
  public static boolean isCopy(Path file) {
    return file.toString().endsWith(".aot.jar");
  }

  /** Replaces {@code copy} in one step. The library must be on this JVM's class path. */
  public static void write(Path library, Path copy) throws IOException {
    ClassFile files =
        ClassFile.of(
            ClassFile.ClassHierarchyResolverOption.of(
                ClassHierarchyResolver.ofClassLoading(CacheableJar.class.getClassLoader())
                    .cached()));
    Path draft = Path.of(copy + ".draft");
    try (ZipFile jar = new ZipFile(library.toFile());
        ZipOutputStream out =
            new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)))) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (ZipEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().endsWith(".class") && !entry.getName().startsWith("META-INF/")) {
          try (InputStream in = jar.getInputStream(entry)) {
            out.putNextEntry(new ZipEntry(entry.getName()));
            out.write(files.transformClass(files.parse(in.readAllBytes()), UPGRADE));
          }
        }
      }
    }
    Files.move(draft, copy, ATOMIC_MOVE);
  }
}
