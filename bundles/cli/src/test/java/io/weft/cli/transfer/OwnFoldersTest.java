package io.weft.cli.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.NodeBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No sender writes what the receiver's Weft runs or trusts. */
class OwnFoldersTest extends TransferFixture {
  private final Map<String, String> variables = new HashMap<>();

  @ParameterizedTest
  @CsvSource({
    "XDG_CONFIG_HOME, cfg, cfg/weft/plugins/x.jar",
    "XDG_CONFIG_HOME, cfg, CFG/Weft/site.xml",
    "XDG_STATE_HOME, a/state, a/state/weft/revoked",
    "STATE_DIRECTORY, state, state/revoked",
    "XDG_CACHE_HOME, cache, cache/weft/jdk",
    "WEFT_PLUGINS, a/jars, a/jars/x.jar",
    "WEFT_SITE_FILE, site.xml, site.xml",
    "WEFT_TICKET, my.ticket, my.ticket",
    "HOME, alice, alice/.config/weft/plugins/x.jar",
    "HOME, alice, alice/.ssh/authorized_keys"
  })
  void anInboxAboveThemRefusesThemAndTakesTheirNeighbours(
      String variable, String value, String sent) throws Exception {
    Files.createDirectory(inbox.resolve("alice"));
    variables.put(variable, inbox.resolve(value).toString());
    assertRefused(sent);
    assertEquals(List.of("alice"), tree(inbox));

    send(write(temp.resolve("a/other"), "x").getParent());
    assertTrue(Files.exists(inbox.resolve("a/other")));
  }

  @Test
  void whereTheirLinksLeadIsRefusedToo() throws Exception {
    Path plugins = Files.createDirectories(inbox.resolve("dotfiles/weft/plugins"));
    Files.createSymbolicLink(temp.resolve(".config"), Path.of("inbox/dotfiles"));
    Files.createSymbolicLink(plugins.resolve("x.jar"), Path.of("../../../build/x.jar"));
    variables.put("HOME", temp.toString());

    assertRefused("dotfiles/weft/site.xml");
    assertRefused("build/x.jar");
  }

  @Test
  void aLinkThatWouldRedirectThemIsRefused() throws Exception {
    Files.createSymbolicLink(source.resolve("cfg"), Path.of("elsewhere"));
    variables.put("XDG_CONFIG_HOME", inbox.resolve("source/cfg").toString());

    assertContains(assertThrows(IOException.class, () -> send(source)).getMessage(), "own files");
    assertEquals(List.of(), tree(inbox));
  }

  @Test
  void anInboxInsideThemIsRefusedAndNotMade() throws Exception {
    variables.put("XDG_CONFIG_HOME", temp.toString());
    Path link = Files.createSymbolicLink(temp.resolve("link"), Path.of("weft/plugins"));
    Path module = Path.of("").toAbsolutePath();
    Path runtime = Path.of(System.getProperty("java.home"));
    for (Path folder : List.of(temp.resolve("weft/in"), link, module.resolve("in"), runtime)) {
      assertContains(
          assertThrows(ConfigException.class, () -> receiver(folder)).getMessage(), "own files");
    }
    assertFalse(Files.exists(temp.resolve("weft")));
  }

  private void assertRefused(String sent) throws IOException {
    write(source.resolve(sent), "x");
    Path top = source.resolve(Path.of(sent).getName(0));
    assertContains(assertThrows(IOException.class, () -> send(top)).getMessage(), "is refused");
    assertFalse(Files.exists(inbox.resolve(sent)));
  }

  private FileReceiver receiver(Path folder) throws IOException {
    return new FileReceiver(folder, true, new NodeBuilder(variables).config());
  }

  private void send(Path path) throws IOException {
    try (Connection connection = connect(receiver(inbox)).connection()) {
      FileSender.send(connection, List.of(path), TransferListener.NONE);
    }
  }
}
