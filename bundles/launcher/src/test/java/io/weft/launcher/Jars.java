package io.weft.launcher;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.zip.ZipEntry;

/** Builds small jars and class folders. A header is written as in a manifest. */
final class Jars {
  private Jars() {}

  static Manifest manifest(String... headers) {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    for (String header : headers) {
      String[] parts = header.split(": ", 2);
      manifest.getMainAttributes().putValue(parts[0], parts[1]);
    }
    return manifest;
  }

  static byte[] plain(String... headers) throws IOException {
    return jar(manifest(headers), List.of());
  }

  static byte[] bundle(String name, String... headers) throws IOException {
    return jar(bundleManifest(name, headers), List.of());
  }

  static byte[] bundle(String name, Class<?> activator, String... headers) throws IOException {
    Manifest manifest = bundleManifest(name, headers);
    manifest.getMainAttributes().putValue("Bundle-Activator", activator.getName());
    manifest
        .getMainAttributes()
        .putIfAbsent(new Attributes.Name("Import-Package"), "org.osgi.framework");
    return jar(manifest, List.of(activator));
  }

  static Path write(Path file, byte[] jar) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.write(file, jar);
  }

  static Manifest bundleManifest(String name, String... headers) {
    Manifest manifest = manifest(headers);
    manifest.getMainAttributes().putValue("Bundle-ManifestVersion", "2");
    manifest.getMainAttributes().putValue("Bundle-SymbolicName", name);
    return manifest;
  }

  private static byte[] jar(Manifest manifest, List<Class<?>> classes) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JarOutputStream jar = new JarOutputStream(bytes, manifest)) {
      for (Class<?> type : classes) {
        String name = type.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new ZipEntry(name));
        try (InputStream in = type.getClassLoader().getResourceAsStream(name)) {
          in.transferTo(jar);
        }
      }
    }
    return bytes.toByteArray();
  }
}
