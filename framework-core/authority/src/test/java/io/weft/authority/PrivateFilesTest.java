package io.weft.authority;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PrivateFilesTest {
  @Test
  void replacingAFileLeavesTheUsersOwnDraftOfIt(@TempDir Path folder) throws IOException {
    Path own = Files.writeString(folder.resolve("site.xml.new"), "mine");

    PrivateFiles.replace(folder.resolve("site.xml"), "<site/>");

    assertEquals("mine", Files.readString(own));
    assertEquals(Set.of("site.xml", "site.xml.new"), Set.of(folder.toFile().list()));
  }
}
