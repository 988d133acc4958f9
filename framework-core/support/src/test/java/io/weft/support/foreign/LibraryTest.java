package io.weft.support.foreign;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.internal.ffi.NativeMemory;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class LibraryTest {
  @Test
  void anAbsentLibraryIsNamedWithItsPackage() {
    Library library = new Library("libweft-none.so.1", "libnone1");

    assertEquals(
        "libweft-none.so.1 was not found; install it (libnone1 on Debian) or add its folder to LD_LIBRARY_PATH",
        library.whyAbsent().orElseThrow());
    assertThrows(IOException.class, () -> library.function("any"));
  }

  @Test
  void aMissingFunctionIsNamed() throws IOException {
    Library library = new Library("libc.so.6", "libc6");

    assertEquals(Optional.empty(), library.whyAbsent());
    assertEquals(7, library.function("labs").call(-7));
    assertEquals(
        "libc.so.6 has no nonesuch; upgrade it",
        assertThrows(IOException.class, () -> library.function("nonesuch")).getMessage());
  }

  @Test
  void onlyTheLibrarySeesItsVariables() throws Exception {
    String before = childsEnvironment();
    Library library =
        new Library(
            "libc.so.6",
            "libc6",
            Variable.unlessSet("WEFT_TEST_ADDED", "added"),
            Variable.unlessSet("PATH", "ignored"));
    Library forcing = new Library("libc.so.6", "libc6", Variable.always("PATH", "forced"));

    assertEquals("added", getenv(library, "WEFT_TEST_ADDED"));
    assertEquals(System.getenv("PATH"), getenv(library, "PATH"));
    assertEquals("forced", getenv(forcing, "PATH"));
    assertEquals(before, childsEnvironment());
  }

  @Test
  void whatALibrarySetsItselfStaysAndItsVariablesGo() throws Exception {
    List<String> before = childsEnvironment().lines().sorted().toList();
    Library library =
        new Library(
            "libc.so.6",
            "libc6",
            Variable.unlessSet("WEFT_TEST_ADDED", "added"),
            Variable.always("PATH", "forced"));
    try (NativeMemory memory = new NativeMemory()) {
      long name = memory.string("WEFT_TEST_OWN");

      library.setUp(library.function("setenv"), name, memory.string("own"), 1);
      assertEquals("own", getenv(library, "WEFT_TEST_OWN"));
      library.setUp(library.function("unsetenv"), name);
    }
    assertEquals(before, childsEnvironment().lines().sorted().toList());
  }

  private static String getenv(Library library, String name) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      return NativeMemory.readString(
          library.setUp(library.function("getenv"), memory.string(name)));
    }
  }

  private static String childsEnvironment() throws IOException {
    try (var output = new ProcessBuilder("/usr/bin/env").start().getInputStream()) {
      return new String(output.readAllBytes(), StandardCharsets.ISO_8859_1);
    }
  }
}
