package io.weft.launcher;

import static io.weft.launcher.Conditions.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FelixCacheFolderTest {
  @TempDir Path temp;

  @Test
  void isPrivateAndLeavesNothing() throws IOException {
    try (FelixCacheFolder cache = FelixCacheFolder.create(temp)) {
      Jars.write(cache.storage().resolve("bundle1/info"), new byte[1]);
      assertEquals(
          PosixFilePermissions.fromString("rwx------"),
          Files.getPosixFilePermissions(cache.storage().getParent()));
    }
    assertEquals(0, temp.toFile().list().length);
  }

  @Test
  void aSweepTakesOnlyWhatIsAbandonedAndFollowsNoLink() throws IOException {
    Path precious = Jars.write(temp.resolve("precious/lock"), new byte[1]);
    Path dead = Jars.write(temp.resolve("weft-felix-dead/lock"), new byte[1]).getParent();
    Files.createSymbolicLink(dead.resolve("cache"), precious.getParent());
    Path link = Files.createSymbolicLink(temp.resolve("weft-felix-link"), precious.getParent());
    Path young = Files.createDirectory(temp.resolve("weft-felix-young"));
    Path starting = Jars.write(temp.resolve("weft-felix-starting/lock"), new byte[0]);
    Path old = Files.createDirectory(temp.resolve("weft-felix-old"));
    Files.setLastModifiedTime(old, FileTime.fromMillis(0));

    try (FelixCacheFolder sibling = FelixCacheFolder.create(temp);
        FelixCacheFolder cache = FelixCacheFolder.create(temp)) {
      cache.removeStaleFolders();
      assertTrue(Files.exists(sibling.storage().getParent()));
    }

    assertFalse(Files.exists(dead));
    assertFalse(Files.exists(old));
    assertTrue(Files.exists(starting));
    assertTrue(Files.exists(young) && Files.exists(link) && Files.exists(precious));
  }

  @Test
  void aMissingTemporaryFolderNamesTheFix() {
    Path missing = temp.resolve("missing");
    assertContains(
        assertThrows(ConfigException.class, () -> FelixCacheFolder.create(missing)).getMessage(),
        missing.toString(),
        "-Djava.io.tmpdir");
  }
}
