package io.weft.cli.jvm;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Copies the classes of two libraries into a jar that an AOT cache can hold. Java 25 leaves out
 * classes that have no stack maps, as picocli's for Java 5, and those of signed jars, as
 * BouncyCastle's. Loading either takes longer than all else in a short command.
 */
public final class CacheableJar {
  private static final Pattern LIBRARY = Pattern.compile("(picocli|bc(prov|pkix|util))-.*\\.jar");

  /** Whole packages, since a package has one signer. Of BouncyCastle, those that make tickets. */
  private static final Pattern WANTED =
      Pattern.compile(
          "(picocli|org/bouncycastle/(asn1|internal/asn1|cert|cms|operator|util|jcajce/(io|util)))/.*\\.class");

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

  /** Replaces {@code copy} in one step, from the libraries on this JVM's class path. */
  public static void write(Path copy) throws IOException {
    Path draft = Path.of(copy + ".draft");
    try (ZipOutputStream out =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)))) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        if (LIBRARY.matcher(new File(entry).getName()).matches()) {
          copyClasses(new File(entry), out);
        }
      }
    }
    Files.move(draft, copy, ATOMIC_MOVE);
  }

  private static void copyClasses(File library, ZipOutputStream out) throws IOException {
    ClassLoader loader = CacheableJar.class.getClassLoader();
    ClassFile files =
        ClassFile.of(
            ClassFile.ClassHierarchyResolverOption.of(
                ClassHierarchyResolver.ofClassLoading(loader).cached()));
    try (JarFile jar = new JarFile(library, false, ZipFile.OPEN_READ, Runtime.version())) {
      for (JarEntry entry : jar.versionedStream().toList()) {
        if (WANTED.matcher(entry.getName()).matches()) {
          try (InputStream in = jar.getInputStream(entry)) {
            byte[] bytes = in.readAllBytes();
            ClassModel type = files.parse(bytes);
            out.putNextEntry(new ZipEntry(entry.getName()));
            out.write(
                type.majorVersion() < ClassFile.JAVA_7_VERSION
                    ? files.transformClass(type, UPGRADE)
                    : bytes);
          }
        }
      }
    }
  }
}
