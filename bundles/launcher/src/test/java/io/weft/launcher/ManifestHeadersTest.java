package io.weft.launcher;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.jar.Manifest;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class ManifestHeadersTest {
  @Property(seed = "1", tries = 200)
  void readsWhatTheJdkWritesHoweverItIsCut(
      @ForAll @Size(max = 5)
          List<@Chars({'a', ' ', ':', 'é', '語'}) @StringLength(max = 200) String> values,
      @ForAll @IntRange(min = 1, max = 90) int step,
      @ForAll @IntRange(max = 2) int lineEnd)
      throws IOException {
    Manifest manifest = Jars.manifest();
    for (int i = 0; i < values.size(); i++) {
      manifest.getMainAttributes().putValue("Header-" + i, values.get(i));
    }
    ByteArrayOutputStream written = new ByteArrayOutputStream();
    manifest.write(written);
    String text = written.toString(ISO_8859_1) + "Name: other\r\nHeader-0: wrong\r\n";
    byte[] bytes =
        text.replace("\r\n", List.of("\r\n", "\n", "\r").get(lineEnd)).getBytes(ISO_8859_1);

    ManifestHeaders headers =
        ManifestHeaders.read(
            new ByteArrayInputStream(bytes) {
              @Override
              public synchronized int read(byte[] into, int at, int length) {
                return super.read(into, at, Math.min(length, step));
              }
            });

    for (int i = 0; i < values.size(); i++) {
      assertEquals(values.get(i).strip(), headers.get("header-" + i));
    }
    assertEquals("", headers.get("Name"));
  }

  @Test
  void leavesTheDigestsOfASignedJarUnread() throws IOException {
    InputStream in =
        stream("Bundle-SymbolicName: a;singleton:=true\n\n" + "Name: x\n".repeat(9999));
    assertEquals("a", ManifestHeaders.read(in).symbolicName());
    assertTrue(in.available() > 70_000);
  }

  @Test
  void refusesAnEndlessMainSection() {
    assertThrows(
        IOException.class, () -> ManifestHeaders.read(stream("A: " + "x".repeat(2 << 20))));
  }

  private static InputStream stream(String text) {
    return new ByteArrayInputStream(text.getBytes(UTF_8));
  }
}
