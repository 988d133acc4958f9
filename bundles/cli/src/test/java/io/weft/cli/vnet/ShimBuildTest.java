package io.weft.cli.vnet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class ShimBuildTest {
  static String run(String... command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), output);
    return output;
  }

  @Test
  void theShimNeedsNoMoreThanGlibc228() throws Exception {
    String headers = run("readelf", "--version-info", "--dynamic", ShimLibrary.locate().toString());
    List<String> versions =
        Pattern.compile("GLIBC_([\\w.]+)").matcher(headers).results().map(m -> m.group(1)).toList();
    assertFalse(versions.isEmpty(), headers);
    for (String version : versions) {
      assertTrue(version.matches("2\\.(1?[0-9]|2[0-8])(\\.[0-9]+)?"), version);
    }
    // That is where dlsym is, before glibc 2.34.
    assertTrue(headers.contains("[libdl.so.2]"), headers);
  }

  @Test
  void theShimHasNoHookOnReadWriteOrClose() throws Exception {
    String symbols = run("nm", "--dynamic", "--defined-only", ShimLibrary.locate().toString());
    List<String> names = symbols.lines().map(line -> line.replaceAll(".* ", "")).toList();
    assertTrue(names.contains("connect"), symbols);
    for (String name : List.of("read", "readv", "write", "writev", "send", "close", "identity")) {
      assertFalse(names.contains(name), name);
    }
  }

  @Test
  void withNoCompilerTheBuildGoesOnAndRunSaysWhatToInstall(@TempDir Path folder) throws Exception {
    Path shim = folder.resolve(ShimLibrary.FILE_NAME);
    String output = run("env", "CC=" + folder.resolve("cc"), "sh", "src/main/c/build", "" + shim);
    assertTrue(output.contains("C compiler"), output);
    assertFalse(Files.exists(shim));
    System.setProperty("weft.shim", shim.toString());
    try {
      String error = assertThrows(IOException.class, RunFolder::checkInstalled).getMessage();
      assertTrue(error.contains("apt-get install gcc"), error);
    } finally {
      System.clearProperty("weft.shim");
    }
  }
}
