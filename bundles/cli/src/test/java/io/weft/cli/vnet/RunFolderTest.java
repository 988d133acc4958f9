package io.weft.cli.vnet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.files.UnixFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class RunFolderTest {
  private final Path base = RunFolder.bases().getFirst();

  @Test
  void itIsPrivateExclusiveAndDeletedWithItsFiles() throws IOException {
    String name = RunFolder.randomName();
    try (RunFolder folder = RunFolder.create(base, name)) {
      assertEquals("700", UnixFile.of(folder.path()).orElseThrow().permissions());
      assertEquals(ShimLibrary.locate(), Files.readSymbolicLink(folder.shim()));
      assertThrows(IOException.class, () -> RunFolder.create(base, name));
      Files.writeString(folder.path().resolve("hosts"), "a-lyon");
    }
    assertFalse(Files.exists(base.resolve(name)));
    assertTrue(Files.exists(ShimLibrary.locate()));
  }

  @Test
  void aLauncherCannotNameAnotherPlace() {
    assertThrows(IOException.class, () -> RunFolder.create(base, "../" + RunFolder.randomName()));
    assertThrows(
        IOException.class, () -> RunFolder.create(Path.of("target"), RunFolder.randomName()));
  }

  @Test
  void theLinkStaysWhileAProcessNamesIt() throws Exception {
    try (RunFolder folder = RunFolder.create()) {
      ProcessBuilder builder = new ProcessBuilder("sh", "-c", "echo; read line");
      builder.environment().put("LD_PRELOAD", folder.shim().toString());
      Process process = builder.start();
      try {
        assertEquals('\n', process.getInputStream().read());
        closeEarly(folder);
        assertTrue(Files.exists(folder.shim()));
      } finally {
        process.destroy();
        process.waitFor();
      }
    }
  }

  private static void closeEarly(RunFolder folder) throws IOException {
    folder.close();
  }
}
