package io.weft.component.unix;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JnrLoaderTest {
  @TempDir Path folder;

  private static List<URL> jars() throws IOException {
    List<URL> jars = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (new File(entry).getName().matches("(jnr|jffi|asm)-.*")) {
        jars.add(Path.of(entry).toUri().toURL());
      }
    }
    return jars;
  }

  @Test
  void anInterruptedCallerStillLoadsItAndLeavesNoFile() throws Exception {
    JnrLoader jnr = new JnrLoader(jars(), folder);
    Thread.currentThread().interrupt();
    jnr.load();

    assertTrue(Thread.interrupted());
    assertTrue(Files.readString(Path.of("/proc/self/maps")).contains(folder + "/weft-jffi-"));
    jnr.close();
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      assertFalse(
          descriptor.exists() && Files.readSymbolicLink(descriptor.toPath()).startsWith(folder));
    }
    assertEquals(List.of(), List.of(folder.toFile().list()));
    assertEquals(List.of(), List.of(new File(".").list((_, name) -> name.startsWith("jffi"))));
    assertNull(System.getProperty("jffi.extract.dir"));
  }

  @Test
  void aFailureInsideJnrIsNotRemembered() throws Exception {
    List<URL> jars = jars();
    assertTrue(jars.removeIf(jar -> jar.getPath().contains("/jnr-constants-")));
    JnrLoader jnr = new JnrLoader(jars, folder);
    assertThrows(IOException.class, jnr::load);

    jars.clear();
    jars.addAll(jars());

    assertSame(jnr.load(), jnr.load());
    jnr.close();
  }
}
