package io.weft.internal.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoginFilesTest {
  @TempDir Path folder;

  private LoginFiles files(String... configuration) {
    return new LoginFiles(new LoginFolder(folder), SshConfiguration.parse(List.of(configuration)));
  }

  @Test
  void aliasesOfOneAccountShareALockAndOtherAccountsDoNot() throws IOException {
    LoginFiles alias = files("host b", "user me", "hostname login");
    try (Closeable _ = files("host a", "user me", "hostname login").tryLock().orElseThrow()) {
      assertTrue(alias.tryLock().isEmpty());
      files("host a", "user you", "hostname login").tryLock().orElseThrow().close();
    }
    alias.tryLock().orElseThrow().close();
  }

  @Test
  void recordsAreReadAsTheyWereWritten() throws IOException {
    LoginRoute route =
        new LoginRoute(InetAddress.ofLiteral("2001:db8::2"), InetAddress.ofLiteral("2001:db8::1"));
    for (LoginRecord record :
        List.of(
            new LoginRecord.Opened("1a2b", Optional.of(route)),
            new LoginRecord.Opened("1a2b", Optional.empty()),
            new LoginRecord.Failed(Instant.ofEpochMilli(7), 2, "two\nlines"))) {
      files().write(record);
      assertEquals(Optional.of(record), files().read());
    }
    assertEquals(Optional.empty(), LoginRecord.decode("opened\n../elsewhere"));
  }

  @Test
  void aFolderThatOthersCanEnterIsPassedOver() throws IOException {
    String first = Files.createDirectory(folder.resolve("a")).toString();
    String second = Files.createDirectory(folder.resolve("b")).toString();
    Files.setPosixFilePermissions(
        LoginFolder.open(List.of(first)).path(), PosixFilePermissions.fromString("rwxrwxrwx"));

    assertTrue(LoginFolder.open(List.of(first, second)).path().startsWith(second));
    String error = assertThrows(IOException.class, () -> LoginFolder.open(List.of(first))) + "";
    assertTrue(error.contains("not a private folder"), error);
  }

  /** The small file system has room for the folder itself, and is in a namespace of its own. */
  @EnabledOnOs(OS.LINUX)
  @ParameterizedTest
  @ValueSource(strings = {"size=4k", "nr_inodes=2"})
  void aFullFolderIsPassedOver(String limit) throws Exception {
    String script = "mount -t tmpfs -o \"$0\" tmpfs /mnt && echo mounted && read _";
    Process holder = new ProcessBuilder("unshare", "-rm", "sh", "-c", script, limit).start();
    try (BufferedReader out = holder.inputReader(UTF_8)) {
      assumeTrue("mounted".equals(out.readLine()), "needs user namespaces");
      String full = "/proc/" + holder.pid() + "/root/mnt";

      assertTrue(LoginFolder.open(List.of(full, folder.toString())).path().startsWith(folder));
      String error = assertThrows(IOException.class, () -> LoginFolder.open(List.of(full))) + "";
      assertTrue(error.contains("is full or read-only"), error);
    } finally {
      holder.destroyForcibly().waitFor();
    }
  }

  @Test
  void thePauseAfterRefusalsDoublesUpToAMinute() {
    assertEquals(
        List.of(1L, 2L, 32L, 60L, 60L),
        IntStream.of(1, 2, 6, 7, 1000)
            .mapToObj(refusals -> SharedLogin.pauseAfter(refusals).toSeconds())
            .toList());
  }
}
