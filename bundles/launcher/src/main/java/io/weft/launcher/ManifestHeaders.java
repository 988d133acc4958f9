package io.weft.launcher;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The main section of a jar's manifest. */
record ManifestHeaders(Attributes values) {
  private static final int MAX_BYTES = 1 << 20;

  /** Reads the manifest of a jar or a folder of classes. A jar without one has no headers. */
  static ManifestHeaders of(File jarOrFolder) throws IOException {
    if (jarOrFolder.isDirectory()) {
      try (InputStream in = new FileInputStream(new File(jarOrFolder, JarFile.MANIFEST_NAME))) {
        return read(in);
      }
    }
    try (ZipFile zip = new ZipFile(jarOrFolder)) {
      ZipEntry manifest = zip.getEntry(JarFile.MANIFEST_NAME);
      return read(manifest == null ? InputStream.nullInputStream() : zip.getInputStream(manifest));
    }
  }

  /**
   * Stops at the first empty line. In a signed jar a digest for every class follows, and parsing
   * those would slow every start.
   */
  static ManifestHeaders read(InputStream in) throws IOException {
    BufferedReader lines = new BufferedReader(new InputStreamReader(in, ISO_8859_1));
    StringBuilder section = new StringBuilder();
    for (String line; (line = lines.readLine()) != null && !line.isEmpty(); ) {
      if (section.append(line).append('\n').length() > MAX_BYTES) {
        throw new IOException("its manifest's main section is over " + MAX_BYTES + " bytes");
      }
    }
    byte[] bytes = section.toString().getBytes(ISO_8859_1);
    return new ManifestHeaders(new Manifest(new ByteArrayInputStream(bytes)).getMainAttributes());
  }

  /** Returns a header's value, which is empty if there is none. */
  String get(String name) {
    return requireNonNullElse(values.getValue(name), "").strip();
  }

  /** Returns the symbolic name without its directives, which is empty if this is no bundle. */
  String symbolicName() {
    return get("Bundle-SymbolicName").split(";", -1)[0].strip();
  }
}
