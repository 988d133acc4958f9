package io.weft.cli.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nobody else can capture, block or use an agent's socket. */
class AgentFoldersTest {
  @TempDir Path base;

  private static void chmod(Path path, String mode) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  private static Path usual(Map<String, String> variables) throws IOException {
    return AgentFolders.of(new NodeBuilder(variables).config()).usual();
  }

  @Test
  void theFolderDoesNotDependOnTheSession() throws IOException {
    Path folder = usual(Map.of("HOME", "/home/a"));

    assertEquals(
        folder, usual(Map.of("HOME", "/home/a/", "TMPDIR", "/job", "XDG_RUNTIME_DIR", "/r")));
    assertNotEquals(folder, usual(Map.of("HOME", "/home/b")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"file", "link", "open folder"})
  void whatHasTakenTheNameIsLeftAlone(String kind) throws IOException {
    AgentFolders folders = new AgentFolders(base, base, "agent");
    switch (kind) {
      case "file" -> Files.createFile(folders.usual());
      case "link" -> Files.createSymbolicLink(folders.usual(), Files.createTempDirectory(base, ""));
      default -> chmod(Files.createDirectory(folders.usual()), "rwxrwxrwx");
    }
    assertAvoidsUsual(folders);
  }

  @Test
  void theSpareFolderServesIfNothingCanBeMadeInTheUsualOne() throws IOException {
    AgentFolders folders = new AgentFolders(Files.createFile(base.resolve("tmp")), base, "agent");

    try (AgentFolders.Claim claim = folders.tryClaim().orElseThrow();
        AgentSocket _ = new AgentSocket(claim.folder(), Map.of())) {
      assertEquals(Optional.of(base.resolve("agent")), folders.running());
    }
  }

  @Test
  void aFolderThatIsRemovedDuringTheSearchIsNoError() throws IOException {
    AgentFolders folders = new AgentFolders(base, base, "agent");
    FutureTask<Boolean> agents =
        new FutureTask<>(
            () -> {
              for (int i = 0; i < 1000; i++) {
                folders.tryClaim().orElseThrow().close();
              }
              return true;
            });
    Thread.ofPlatform().start(agents);
    while (!agents.isDone()) {
      assertEquals(Optional.empty(), folders.running());
    }
    assertTrue(agents.resultNow());
  }

  private static void assertAvoidsUsual(AgentFolders folders) throws IOException {
    Path folder;
    try (AgentFolders.Claim claim = folders.tryClaim().orElseThrow();
        AgentSocket _ = new AgentSocket(claim.folder(), Map.of())) {
      folder = claim.folder();
      assertNotEquals(folders.usual(), folder);
      assertEquals(Optional.of(folder), folders.running());

      Files.delete(folders.usual());
      assertEquals(Optional.of(folder), folders.running());
    }
    assertFalse(Files.exists(folder));
    assertEquals(Optional.empty(), folders.running());
  }

  @Test
  @Tag("system")
  @EnabledIfSystemProperty(named = "user.name", matches = "root", disabledReason = "needs root")
  void anotherUsersFolderAndSocketAreNotUsed() throws Exception {
    AgentFolders folders = new AgentFolders(base, base, "agent");
    chmod(base, "rwxrwxrwx");
    asNobody("import os, sys; os.mkdir(sys.argv[1], 0o700)", folders.usual()).waitFor();
    assertAvoidsUsual(folders);

    Path folder = Files.createTempDirectory(base, "");
    Path theirs = base.resolve("theirs");
    String bound = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.%s(sys.argv[1]); ";
    Process server =
        asNobody(bound.formatted("bind") + "s.listen(); print(flush=True); input()", theirs);
    try {
      assertEquals("", server.inputReader().readLine());
      Files.move(theirs, folder.resolve(Agent.SOCKET));
      String error =
          assertThrows(IOException.class, () -> AgentSocket.dial(folder, new byte[1])).getMessage();
      assertTrue(error.contains("runs as nobody"), error);
    } finally {
      server.destroyForcibly();
    }

    AtomicInteger served = new AtomicInteger();
    Agent.Handler handler =
        socket -> {
          served.incrementAndGet();
          socket.close();
        };
    try (AgentSocket _ = new AgentSocket(folder, Map.of((int) 'v', handler))) {
      chmod(folder, "rwxrwxrwx");
      chmod(folder.resolve(Agent.SOCKET), "rwxrwxrwx");
      String client =
          bound.formatted("connect") + "print('in', flush=True); s.send(b'v'); s.recv(1)";
      Process refused = asNobody(client, folder.resolve(Agent.SOCKET));
      assertEquals("in", refused.inputReader().readLine());
      refused.waitFor();
      assertEquals(0, served.get());
    }
  }

  private static Process asNobody(String script, Path path) throws IOException {
    return new ProcessBuilder(
            "setpriv", "--reuid=65534", "/usr/bin/python3", "-c", script, path.toString())
        .start();
  }
}
