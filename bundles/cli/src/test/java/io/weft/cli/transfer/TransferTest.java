package io.weft.cli.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.Connection;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real sender and a real receiver. */
class TransferTest extends TransferFixture {
  private static final int MIB = 1 << 20;

  private final List<Long> sentBytes = new ArrayList<>();
  private final Set<String> skipped = new TreeSet<>();
  private Runnable onProgress = () -> {};

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 131_071, 131_072, 262_143, 262_144, 262_145, 9 * MIB + 7})
  void aFileArrivesWithItsSha256(int size) throws Exception {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    Path file = Files.write(source.resolve("f"), bytes);

    TransferSummary summary = send(false, file);

    assertEquals(-1, Files.mismatch(file, inbox.resolve("f")));
    assertEquals(List.of("f"), tree(inbox));
    assertEquals(size, summary.bytes());
    assertEquals(
        HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes)),
        summary.checksum());
  }

  @Test
  void aFolderKeepsItsShapeModesAndTimes() throws Exception {
    Path script = write(source.resolve("bin/run"), "#!/bin/sh");
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    Files.createDirectories(source.resolve("empty/inner"));
    for (int i = 0; i < 1500; i++) {
      write(source.resolve("many/" + i % 7 + "/" + i), "file " + i);
    }
    for (String name : tree(source)) {
      Files.setLastModifiedTime(source.resolve(name), FileTime.fromMillis(name.length() * 1001L));
    }

    assertEquals(1501, send(false, source.resolve("bin/..")).files());

    Path copy = inbox.resolve("source");
    assertEquals(tree(source), tree(copy));
    for (String name : tree(source)) {
      Path from = source.resolve(name);
      Path to = copy.resolve(name);
      assertEquals(Files.getLastModifiedTime(from), Files.getLastModifiedTime(to), name);
      assertEquals(Files.getPosixFilePermissions(from), Files.getPosixFilePermissions(to), name);
      assertTrue(Files.isDirectory(from) || Files.mismatch(from, to) == -1, name);
    }
  }

  @Test
  void aNamedLinkIsFollowedAndASocketInAFolderIsReported() throws Exception {
    Path secret = write(temp.resolve("secret"), "s");
    Files.createSymbolicLink(source.resolve("link"), secret);
    Path named = Files.createSymbolicLink(temp.resolve("named"), secret);
    try (ServerSocketChannel socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      socket.bind(UnixDomainSocketAddress.of(source.resolve("socket")));
    }

    send(false, source, named);

    assertEquals(List.of("named", "source", "source/link"), tree(inbox));
    assertEquals("s", Files.readString(inbox.resolve("named")));
    assertEquals(Set.of("socket: it is a socket"), skipped);
    assertContains(checkFailure(source.resolve("socket")), "no file or folder");
  }

  @Test
  void aClashAnywhereIsRefusedBeforeAnyDataFlows() throws Exception {
    write(source.resolve("deep/last"), "new");
    write(inbox.resolve("source/deep/last"), "old");

    String why = sendFailure(false, sparse("big", 64 * MIB), source);

    assertContains(why, "b.local refused", "\"source/deep/last\" already exists", "--overwrite");
    assertEquals(List.of(), sentBytes);
    assertEquals("old", Files.readString(inbox.resolve("source/deep/last")));
    assertFalse(Files.exists(inbox.resolve("big")));

    send(true, source);
    assertEquals("new", Files.readString(inbox.resolve("source/deep/last")));
  }

  @Test
  void aRefusalOnTheWayStopsTheSenderEarly() throws Exception {
    Path small = write(source.resolve("small"), "new");
    onProgress = once(() -> write(inbox.resolve("small"), "old"));

    String why = sendFailure(false, small, sparse("big", 16_384L * MIB));

    assertContains(why, "\"small\" already exists");
    assertTrue(sentBytes.getLast() < 16_384L * MIB);
    assertEquals(List.of("small"), tree(inbox));
    assertEquals("old", Files.readString(inbox.resolve("small")));
  }

  @Test
  void linksInTheReceivingFolderAreNeitherFollowedNorReplaced() throws Exception {
    Path outside = write(temp.resolve("outside/f"), "old");
    Path file = write(source.resolve("f"), "new");
    Files.createSymbolicLink(inbox.resolve("f"), outside);
    Files.createSymbolicLink(inbox.resolve("source"), outside.getParent());

    assertContains(sendFailure(true, file), "\"f\" exists as a symbolic link");
    assertContains(sendFailure(true, source), "\"source\" exists as a symbolic link");
    assertEquals("old", Files.readString(outside));
  }

  @Test
  void aFileThatChangesWhileItIsReadIsNotStored() throws Exception {
    Path file = sparse("growing", 3 * MIB);
    onProgress = once(() -> sparse("growing", 4 * MIB));

    assertEquals(1, send(false, file).skipped());
    assertContains(skipped.toString(), "growing: it changed");
    assertFalse(Files.exists(inbox.resolve("growing")));
  }

  @Test
  void whatCannotBeSentIsNamedBeforeConnecting() throws IOException {
    assertContains(checkFailure(source.resolve("absent")), "absent", "no such file");
    assertContains(checkFailure(Path.of("/")), "has no name");
    assertContains(
        checkFailure(write(source.resolve("1/x"), ""), write(source.resolve("2/x"), "")),
        "the same name");
  }

  private TransferSummary send(boolean overwrite, Path... paths) throws Exception {
    Session session = connect(new FileReceiver(inbox, overwrite));
    try (Connection connection = session.connection()) {
      TransferSummary sent = FileSender.send(connection, List.of(paths), new Recorder());
      assertEquals(sent.checksum(), session.received().get().checksum());
      return sent;
    }
  }

  private String sendFailure(boolean overwrite, Path... paths) throws IOException {
    Session session = connect(new FileReceiver(inbox, overwrite));
    IOException failure =
        assertThrows(
            IOException.class,
            () -> FileSender.send(session.connection(), List.of(paths), new Recorder()));
    assertContains(failure(session.received()), "a.local");
    return failure.getMessage();
  }

  private static String checkFailure(Path... paths) {
    return assertThrows(ConfigException.class, () -> select(paths)).getMessage();
  }

  private Path sparse(String name, long size) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(temp.resolve(name).toFile(), "rw")) {
      file.setLength(size);
    }
    return temp.resolve(name);
  }

  private interface Change {
    void make() throws IOException;
  }

  private Runnable once(Change change) {
    return () -> {
      onProgress = () -> {};
      try {
        change.make();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private final class Recorder implements TransferListener {
    @Override
    public void advanced(long doneBytes, long totalBytes) {
      sentBytes.add(doneBytes);
      onProgress.run();
    }

    @Override
    public void skipped(Path path, String reason) {
      skipped.add(path.getFileName() + ": " + reason);
    }
  }
}
