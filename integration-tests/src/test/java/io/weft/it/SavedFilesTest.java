package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.Engine;
import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.internal.files.SecretFiles;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Site files of format 1, and the places where people keep their files. */
class SavedFilesTest {
  private static final Path FORMAT_1 = Path.of("src/test/resources/format-1/site-files");

  @TempDir static Path folder;
  private static Launcher.Lease lease;

  @BeforeAll
  static void launch() throws IOException {
    lease = ServiceLoader.load(Launcher.class).iterator().next().launch(folder.resolve("plugins"));
  }

  @AfterAll
  static void stop() {
    lease.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"every-element", "policy", "from-windows"})
  void aSiteFileOfFormat1KeepsItsMeaning(String name) throws IOException {
    Path copy = Files.copy(FORMAT_1.resolve(name + ".xml"), folder.resolve("mes règles " + name));

    assertEquals(
        new Engine.Report(Files.readAllLines(FORMAT_1.resolve(name + ".txt")), List.of()),
        lease.engine().check(copy, Map.of("HOME", "/home/me")));
  }

  @Test
  void aNodeJoinsWithWrappedAndWideFilesAtPathsWithSpacesAndAccents() throws IOException {
    Path home = Files.createDirectory(folder.resolve("Données du labo"));
    try (Grid grid = Weft.localGrid()) {
      String mail = "> \"" + grid.ticket("lyon").replaceAll(".{72}", "$0\r\n> ") + "\"\r\n";
      String rules = "<SITE>\r\n<Rule Use=' LZ4/tls/TCP '/>\r\n</SITE>";
      NodeBuilder builder =
          grid.builder("lyon")
              .name("a")
              .plugins(folder.resolve("plugins"))
              .ticket(
                  SecretFiles.restrict(
                      Files.writeString(home.resolve("mon billet é"), mail, UTF_16)))
              .siteFile(Files.writeString(home.resolve("mes règles.xml"), rules, UTF_16));
      try (Node node = builder.join();
          Connection connection = node.connect("a.lyon", Node.PING_SERVICE)) {
        assertEquals("lz4/tls/tcp", connection.assembly());
      }
    }
  }

  /** No locale can spell half of a surrogate pair, as the C locale cannot spell an accent. */
  @ParameterizedTest
  @ValueSource(
      strings = {"WEFT_SITE_FILE", "WEFT_POLICY", "WEFT_PLUGINS", "WEFT_AUDIT", "WEFT_TICKET"})
  void aPathThatTheLocaleCannotSpellIsNamedAsSuch(String variable) {
    Map<String, String> variables = Map.of(variable, "/caf" + Character.MIN_SURROGATE);

    ConfigException refusal =
        assertThrows(ConfigException.class, () -> new NodeBuilder(variables).join(lease.engine()));
    assertTrue(refusal.getMessage().endsWith("set LC_ALL=C.UTF-8"), refusal.getMessage());
  }
}
