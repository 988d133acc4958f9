package io.weft.internal.audit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuditLogTest {
  @TempDir Path folder;

  private static List<String> events(Path file) throws IOException {
    return Files.readAllLines(file).stream()
        .filter(line -> !line.isEmpty())
        .map(line -> line.replaceFirst("^\\{\"time\":\"[-0-9T:.]+Z\",", "{").replace('"', '\''))
        .toList();
  }

  @Test
  void anEventIsOneLineOfAPrivateFileEvenFromAnInterruptedThread() throws IOException {
    Path file = folder.resolve("audit");
    AuditLog log = AuditLog.open(file);
    Thread.currentThread().interrupt();
    log.write("open", new Json().put("service", "a\n{b}"));
    assertTrue(Thread.interrupted());

    assertEquals(List.of("{'event':'open','service':'a\\n{b}'}"), events(file));
    assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
  }

  @Test
  void aFileThatWasMovedAwayIsMadeAgainAndLossesAreTold() throws IOException {
    Path logs = Files.createDirectory(folder.resolve("logs"));
    AuditLog log = AuditLog.open(logs.resolve("audit"));
    log.write("first", new Json());
    Path rotated = Files.move(logs, folder.resolve("old")).resolve("audit");
    log.write("second", new Json());
    log.write("third", new Json());
    Files.createDirectory(logs);
    log.write("fourth", new Json());

    assertEquals(List.of("{'event':'first'}"), events(rotated));
    assertEquals(
        List.of("{'event':'lost','lines':2}", "{'event':'fourth'}"), events(logs.resolve("audit")));
  }

  @Test
  void aFloodOfRefusalsIsCutOffAndOtherEventsAreNot() throws IOException {
    Path file = folder.resolve("audit");
    AuditLog log = AuditLog.open(file);
    int refusals = 0;
    for (long size = -1; Files.size(file) > size && refusals < 100_000; refusals++) {
      size = Files.size(file);
      log.writeRefusal(new Json(), "no");
    }
    log.write("open", new Json());

    assertTrue(refusals > AuditLog.REFUSALS_PER_PERIOD && refusals < 100_000, "" + refusals);
    assertTrue(events(file).contains("{'event':'open'}"));
  }

  @Test
  void aQueuedLogDoesNotWaitForAStalledWriteAndTellsWhatOverflowed() throws IOException {
    Path file = folder.resolve("audit");
    AuditLog log = AuditLog.openQueued(file);
    // A write holds this lock for as long as the disk takes.
    synchronized (log) {
      for (int i = 0; i < AuditLog.MAX_QUEUED_LINES + 3; i++) {
        log.write("open", new Json().put("n", i));
      }
      log.flush(Duration.ofMillis(1));
      assertEquals(List.of(), events(file));
    }
    log.flush(Duration.ofMinutes(1));

    List<String> events = events(file);
    assertEquals(AuditLog.MAX_QUEUED_LINES + 1, events.size());
    assertEquals("{'event':'open','n':7}", events.get(7));
    assertEquals("{'event':'lost','lines':3}", events.getLast());
  }

  @Test
  void aFileThatCannotBeWrittenIsRefusedAtOnce() {
    Path file = folder.resolve("absent/audit");
    assertEquals(
        "cannot write the audit log " + file + ": its folder does not exist",
        assertThrows(ConfigException.class, () -> AuditLog.open(file)).getMessage());
    assertThrows(ConfigException.class, () -> AuditLog.open(folder));
  }
}
