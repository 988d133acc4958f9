package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Node;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Transfers that break off and are run again. The bytes are counted on the connection. */
@Tag("system")
class ResumeTransferTest extends TransferFixture {
  private static final int MIB = 1 << 20;
  private static final int SIZE = 4 * MIB;
  private static final int BREAK = 3 * MIB;
  private static final int TALK = 2000;

  private Node from = sending;
  private boolean named = true;
  private boolean overwrite;
  private long crossed;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileGoesOnWhereItBrokeOff(boolean overwriting) throws Exception {
    overwrite = overwriting;
    Path file = noise("f", SIZE, 1);
    breakOff(MIB, file);
    breakOff(BREAK, file);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r--------"));

    TransferSummary summary = send(file);

    assertEquals(BREAK, summary.reusedBytes());
    assertCrossed(SIZE - BREAK);
    assertOnlyCopyOf(file);
    assertEquals(
        Files.getPosixFilePermissions(file), Files.getPosixFilePermissions(inbox.resolve("f")));
    assertEquals(summary.checksum(), send(file).checksum());
    assertCrossed(0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFolderGoesOnWithTheFilesThatAreMissing(boolean overwriting) throws Exception {
    overwrite = overwriting;
    int files = 1200;
    int each = 10_000;
    for (int i = 0; i < files; i++) {
      noise(i % 5 + "/" + i, each, i);
    }
    write(source.resolve("empty"), "");
    breakOff(1000L * each, source);

    TransferSummary summary = send(source);

    assertTrue(summary.reusedBytes() > 900L * each, summary::toString);
    assertTrue(crossed < 400L * each, crossed + " bytes crossed");
    assertEquals(files + 1, summary.files());
    assertEquals(tree(source), tree(inbox.resolve("source")));
    for (String name : tree(source)) {
      Path file = source.resolve(name);
      assertTrue(
          Files.isDirectory(file) || Files.mismatch(file, inbox.resolve("source/" + name)) == -1);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, MIB, SIZE, 2 * SIZE})
  void aSourceThatChangedUnderItsOldTimeArrivesAsItIsNow(int size) throws Exception {
    Path file = noise("f", SIZE, 1);
    FileTime time = Files.getLastModifiedTime(file);
    breakOff(BREAK, file);
    Files.setLastModifiedTime(noise("f", size, 2), time);

    assertEquals(0, send(file).reusedBytes());
    assertOnlyCopyOf(file);
  }

  @ParameterizedTest
  @ValueSource(ints = {MIB, 2 * SIZE})
  void aSourceThatShrankOrGrewKeepsItsCommonStart(int size) throws Exception {
    breakOff(BREAK, noise("f", SIZE, 1));
    Path file = noise("f", size, 1);

    assertEquals(Math.min(size, BREAK), send(file).reusedBytes());
    assertOnlyCopyOf(file);
  }

  @Test
  void aDamagedPartialFileIsGoodUpToTheDamagedBlock() throws Exception {
    Path file = source.resolve("f");
    Files.write(file, new byte[ContentCopier.BLOCK_BYTES + SIZE]);
    breakOff(ContentCopier.BLOCK_BYTES + BREAK, file);
    poke(partial(), ContentCopier.BLOCK_BYTES + 7);

    send(file);

    assertCrossed(SIZE);
    assertOnlyCopyOf(file);
    send(file);
    assertCrossed(0);
    for (int offset : new int[] {ContentCopier.BLOCK_BYTES + 7, 7}) {
      poke(file, offset);
      assertContains(assertThrows(IOException.class, () -> send(file)).getMessage(), "exists");
      assertCrossed(0);
    }
  }

  @Test
  void aFileThatOnlyLooksTheSameIsRefusedOrElseReplaced() throws Exception {
    Path file = noise("f", SIZE, 1);
    FileTime time = Files.getLastModifiedTime(file);
    send(file);
    Files.setLastModifiedTime(noise("f", SIZE, 2), time);
    assertContains(assertThrows(IOException.class, () -> send(file)).getMessage(), "exists");
    assertCrossed(0);

    overwrite = true;
    send(file);
    assertOnlyCopyOf(file);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    send(file);
    assertEquals(
        Files.getPosixFilePermissions(file), Files.getPosixFilePermissions(inbox.resolve("f")));
  }

  @Test
  void aFileThatChangesAfterItWasComparedIsReported() throws Exception {
    Path file = noise("f", SIZE, 1);
    send(file);
    TransferListener meddler =
        new TransferListener() {
          @Override
          public void reused(long bytes) {
            assertTrue(file.toFile().setLastModified(1000));
          }
        };
    assertEquals(1, send(meddler, file).skipped());
  }

  @Test
  void onlyTheSameSenderFindsAPartialFile() throws Exception {
    Path file = noise("f", SIZE, 1);
    breakOff(BREAK, file);
    Path first = partial();
    try (Node sameTicket = grid.join("c");
        Node otherTicket = grid.builder("far").name("a").join()) {
      for (Node other : List.of(sameTicket, otherTicket)) {
        for (boolean otherIsNamed : List.of(true, false)) {
          from = other;
          named = otherIsNamed;
          send(file);
          assertCrossed(SIZE);
          Files.delete(inbox.resolve("f"));
          assertEquals(first, partial());
        }
      }
      from = sameTicket;
      Files.delete(first);
      breakOff(BREAK, file);
      from = otherTicket;
      assertEquals(0, send(file).reusedBytes());
      Files.delete(inbox.resolve("f"));
    }
    from = sending;
    assertEquals(BREAK, send(file).reusedBytes(), "a run without a name has another each time");
  }

  /** Partial files outlive upgrades, so their names are spelt out here as version 1 wrote them. */
  @Test
  void aPartialFileOfTransferVersion1GoesOn() throws Exception {
    Path file = Files.move(noise("f", SIZE, 1), source.resolve("café"));
    byte[] senderKey = senderKey();
    String owner = HexFormat.of().formatHex(senderKey) + " a.local";
    byte[] key = MessageDigest.getInstance("SHA-256").digest((owner + "/café").getBytes(UTF_8));
    String name = ".weft-" + HexFormat.of().formatHex(key, 0, 16) + "-0123456789abcdef.part";
    Files.write(inbox.resolve(name), Arrays.copyOf(Files.readAllBytes(file), BREAK));

    assertEquals(BREAK, send(file).reusedBytes());
    assertCrossed(SIZE - BREAK);
    assertEquals(List.of("café"), tree(inbox));
    assertEquals(-1, Files.mismatch(file, inbox.resolve("café")));
  }

  @Test
  void aSparseFileGoesOnFromAnyOffset() throws Exception {
    Path file = noise("f", MIB, 1);
    for (long offset : new long[] {MIB + 4097, BREAK + 4095, SIZE + 9}) {
      poke(file, offset);
    }
    breakOff(MIB, file);
    Files.write(partial(), Arrays.copyOf(Files.readAllBytes(file), MIB - 1001));

    assertEquals(MIB - 1001, send(file).reusedBytes());
    assertCrossed(1001 + 2 * 4096 + 10);
    assertOnlyCopyOf(file);
  }

  @Test
  void aNewRunTakesOverFromOneThatHangs() throws Exception {
    Path file = noise("f", SIZE, 1);
    CompletableFuture<Void> wake = new CompletableFuture<>();
    Session old = connect();
    TransferListener hang = at(BREAK, wake::join);
    Thread.startVirtualThread(
        new FutureTask<>(() -> FileSender.send(old.connection(), List.of(file), hang)));
    try {
      await("the first run hangs", () -> tree(inbox).size() == 1 && Files.size(partial()) == BREAK);
      send(file);
    } finally {
      wake.complete(null);
    }
    assertCrossed(SIZE - BREAK);
    assertContains(failure(old.received()), "has taken over");
    assertOnlyCopyOf(file);
  }

  @Test
  void aPartialFileThatIsALinkIsNeverWrittenThrough() throws Exception {
    Path file = noise("f", SIZE, 1);
    breakOff(BREAK, file);
    Path outside = Files.createLink(temp.resolve("outside"), partial());
    Path name = partial();
    assertEquals(0, send(file).reusedBytes());
    assertOnlyCopyOf(file);

    Files.delete(inbox.resolve("f"));
    Files.createSymbolicLink(name, outside);
    assertEquals(0, send(file).reusedBytes());
    assertEquals(BREAK, Files.size(outside));
  }

  @Test
  void oldPartialFilesGoWhenAnyTransferComesByAndNoneIsSentOn() throws Exception {
    breakOff(BREAK, noise("f", SIZE, 1));
    Path partial = partial();
    Files.copy(partial, source.resolve(partial.getFileName()));
    assertEquals(1, send(source).files());
    assertTrue(Files.exists(partial));

    Files.setLastModifiedTime(
        partial, FileTime.from(Instant.now().minus(PartialFileIndex.LIFETIME).minusSeconds(1)));
    send(source);
    assertEquals(List.of("source", "source/f"), tree(inbox));
  }

  private TransferSummary send(Path... paths) throws Exception {
    return send(TransferListener.NONE, paths);
  }

  private TransferSummary send(TransferListener progress, Path... paths) throws Exception {
    Session session = connect(from, new FileReceiver(inbox, overwrite));
    TransferSummary sent;
    try (Connection connection = counted(session.connection())) {
      sent = FileSender.send(connection, named, select(paths), progress);
    } catch (IOException e) {
      var _ = failure(session.received());
      throw e;
    }
    assertEquals(sent.checksum(), session.received().get().checksum());
    assertEquals(sent.reusedBytes(), session.received().get().reusedBytes());
    return sent;
  }

  /** Ends the connection once that many bytes are done. */
  private void breakOff(long bytes, Path path) throws IOException {
    Session session = connect(from, new FileReceiver(inbox, overwrite));
    TransferListener cutter = at(bytes, session.connection()::close);
    assertThrows(
        IOException.class,
        () -> FileSender.send(session.connection(), named, select(path), cutter));
    assertContains(failure(session.received()), "closed the connection early");
  }

  private static TransferListener at(long bytes, Runnable action) {
    return new TransferListener() {
      @Override
      public void advanced(long doneBytes, long totalBytes) {
        if (doneBytes >= bytes) {
          action.run();
        }
      }
    };
  }

  private Connection counted(Connection connection) {
    crossed = 0;
    return (Connection)
        Proxy.newProxyInstance(
            Connection.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            (_, method, args) -> {
              if (method.getName().equals("write")) {
                crossed += ((ByteBuffer) args[0]).remaining();
              }
              try {
                return method.invoke(connection, args);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }

  private void assertCrossed(long data) {
    assertTrue(crossed > data && crossed < data + TALK, crossed + " bytes crossed, for " + data);
  }

  private void assertOnlyCopyOf(Path file) throws IOException {
    assertEquals(List.of("f"), tree(inbox));
    assertEquals(-1, Files.mismatch(file, inbox.resolve("f")));
  }

  private Path partial() throws IOException {
    List<String> names = tree(inbox);
    assertTrue(names.size() == 1 && FileName.isReserved(names.getFirst()), names::toString);
    return inbox.resolve(names.getFirst());
  }

  private Path noise(String name, int size, int seed) throws IOException {
    byte[] bytes = new byte[size];
    new Random(seed).nextBytes(bytes);
    Files.createDirectories(source.resolve(name).getParent());
    return Files.write(source.resolve(name), bytes);
  }

  private static void poke(Path path, long offset) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.seek(offset);
      file.write(1);
    }
  }
}
