package io.weft.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * The main section of a manifest. {@link java.util.jar.Manifest} would parse the rest too, which in
 * a signed jar has a digest for every class.
 */
final class ManifestHeaders {
  private static final int MAX_BYTES = 1 << 20;

  private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  private ManifestHeaders() {}

  /** Reads the manifest of a jar or a folder of classes. A jar without one has no headers. */
  static ManifestHeaders of(File jarOrFolder) throws IOException {
    if (jarOrFolder.isDirectory()) {
      try (InputStream in = new FileInputStream(new File(jarOrFolder, JarFile.MANIFEST_NAME))) {
        return read(in);
      }
    }
    try (ZipFile zip = new ZipFile(jarOrFolder)) {
      ZipEntry manifest = zip.getEntry(JarFile.MANIFEST_NAME);
      return manifest == null ? new ManifestHeaders() : read(zip.getInputStream(manifest));
    }
  }

  /** Reads up to the first empty line. Lines are joined as bytes: a break may split a character. */
  static ManifestHeaders read(InputStream in) throws IOException {
    ManifestHeaders headers = new ManifestHeaders();
    ByteArrayOutputStream header = new ByteArrayOutputStream();
    byte[] chunk = new byte[4096];
    boolean lineStart = true;
    byte previous = 0;
    for (int total = 0, count; (count = in.read(chunk)) >= 0; total += count) {
      if (total > MAX_BYTES) {
        throw new IOException("its manifest's main section is over " + MAX_BYTES + " bytes");
      }
      for (int at = 0; at < count; previous = chunk[at++]) {
        if (chunk[at] == '\n' && previous == '\r') {
          continue;
        }
        if (endsLine(chunk[at])) {
          if (lineStart) {
            headers.add(header);
            return headers;
          }
          lineStart = true;
          continue;
        }
        boolean continuation = lineStart && chunk[at] == ' ';
        if (lineStart && !continuation) {
          headers.add(header);
        }
        lineStart = false;
        int from = continuation ? at + 1 : at;
        while (at + 1 < count && !endsLine(chunk[at + 1])) {
          at++;
        }
        header.write(chunk, from, at + 1 - from);
      }
    }
    headers.add(header);
    return headers;
  }

  private static boolean endsLine(byte b) {
    return b == '\n' || b == '\r';
  }

  private void add(ByteArrayOutputStream header) {
    String text = header.toString(UTF_8);
    header.reset();
    int colon = text.indexOf(':');
    if (colon > 0) {
      values.put(text.substring(0, colon), text.substring(colon + 1).strip());
    }
  }

  /** Returns a header's value, which is empty if there is none. */
  String get(String name) {
    return values.getOrDefault(name, "");
  }

  /** Returns the symbolic name without its directives, which is empty if this is no bundle. */
  String symbolicName() {
    return get("Bundle-SymbolicName").split(";", -1)[0].strip();
  }
}
