package io.weft.support.foreign;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class LibraryTest {
  @Test
  void anAbsentLibraryIsNamedWithItsPackage() {
    Library library = new Library("libweft-none.so.1", "libnone1", () -> {});

    assertEquals(
        "libweft-none.so.1 was not found; install it (libnone1 on Debian) or add its folder to LD_LIBRARY_PATH",
        library.whyAbsent().orElseThrow());
    assertThrows(IOException.class, () -> library.function("any"));
  }

  @Test
  void lookingForOneDoesNotLoadIt() throws IOException {
    AtomicInteger loads = new AtomicInteger();
    Library library = new Library("libc.so.6", "libc6", loads::incrementAndGet);

    assertEquals(Optional.empty(), library.whyAbsent());
    assertEquals(0, loads.get());
    assertEquals(7, library.function("labs").call(-7));
    assertEquals(
        "libc.so.6 has no nonesuch; upgrade it",
        assertThrows(IOException.class, () -> library.function("nonesuch")).getMessage());
    assertEquals(1, loads.get());
  }
}
