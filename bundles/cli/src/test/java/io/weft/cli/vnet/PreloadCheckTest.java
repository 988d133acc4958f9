package io.weft.cli.vnet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.files.UnixFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class PreloadCheckTest {
  private static final Path SHELL = Path.of("/bin/sh");

  @TempDir Path folder;

  private String warning(Path program) {
    return PreloadCheck.warning(program, "/nowhere:" + folder).orElse("");
  }

  private Path script(String name, String firstLine) throws IOException {
    return Files.writeString(folder.resolve(name), firstLine + "\ntrue\n");
  }

  @Test
  void aStaticProgramOrInterpreterGetsAWarningThatNamesTheProxy() throws Exception {
    Path source = Files.writeString(folder.resolve("a.c"), "void _start(void) {}");
    Path program = folder.resolve("fixed");
    ShimBuildTest.run("gcc", "-static", "-nostdlib", "-o", "" + program, "" + source);
    Path direct = script("direct", "#! " + program + " -x");
    for (Path file :
        new Path[] {
          program,
          direct,
          script("nested", "#!" + direct),
          script("env", "#!/usr/bin/env -S A=b fixed")
        }) {
      assertTrue(
          warning(file).matches(program + ".* is statically linked.* weft proxy.*"), "" + file);
    }
  }

  @Test
  void aProgramThatIsSetuidToAnotherUserGetsOne() throws IOException {
    Path program = Path.of("/usr/bin/su");
    if (UnixFile.ownUid().orElseThrow() == UnixFile.ROOT) {
      assertEquals("", warning(program));
      program = Files.copy(SHELL, folder.resolve("su"));
      Files.setAttribute(program, "unix:uid", 65_534);
      Files.setAttribute(program, "unix:mode", 0b100_111_000_000);
    }
    assertTrue(warning(program).contains("is setuid"));
  }

  @Test
  void otherFilesGetNone() throws IOException {
    Path loop = script("loop", "#!" + folder.resolve("loop"));
    for (Path file :
        new Path[] {
          SHELL, script("sh", "#!/bin/sh"), script("bare", "#!"), loop, folder, folder.resolve("no")
        }) {
      assertEquals(Optional.empty(), PreloadCheck.warning(file), file::toString);
    }
  }

  @Test
  void damagedHeadersAreRead() throws IOException {
    byte[] good = Arrays.copyOf(Files.readAllBytes(SHELL), 1024);
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      byte[] bad = Arrays.copyOf(good, 5 + random.nextInt(good.length));
      for (int j = 0; j < 20; j++) {
        bad[4 + random.nextInt(Math.min(bad.length - 4, 200))] = (byte) random.nextInt();
      }
      assertTrue(ElfFile.read(Files.write(folder.resolve("bad"), bad)).isPresent());
    }
  }
}
