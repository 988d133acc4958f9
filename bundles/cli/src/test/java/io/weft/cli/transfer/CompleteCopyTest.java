package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weft.Connection;
import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever is not reported has arrived whole, is on disk, and is no more open than its source. */
@EnabledOnOs(OS.LINUX)
@Tag("system")
class CompleteCopyTest extends TransferFixture {
  private static final int MIB = 1 << 20;
  private static final int SYS_CACHESTAT = 451;

  private interface Change {
    void make() throws IOException;
  }

  private final Map<String, String> skipped = new TreeMap<>();
  private Change afterFirstBytes = () -> {};
  private boolean overwrite;

  @Test
  void symbolicLinksArriveWithTheirExactTargets() throws Exception {
    sh("mkdir d; ln -s d/ slash; ln -s ..//x odd; ln -s /no/such gone; ln -s $'\\xff/' bytes");
    send(source);
    send(source);

    assertEquals(Map.of(), skipped);
    assertSameListing("%P %y %l\\n");
  }

  @Test
  void aLinkIsReplacedOnlyByALinkAndNeverWrittenThrough() throws Exception {
    Path outside = Files.createDirectory(temp.resolve("outside"));
    Path link = Files.createSymbolicLink(source.resolve("l"), outside);
    send(source);
    sh("ln -sfn elsewhere l");
    assertContains(refusal(source), "\"source/l\" already exists");

    overwrite = true;
    Files.delete(link);
    write(link.resolve("f"), "new");
    assertContains(refusal(source), "exists as a symbolic link");
    assertEquals(List.of(), tree(outside));

    sh("rm -r l; ln -s elsewhere l");
    send(source);
    assertEquals(Path.of("elsewhere"), Files.readSymbolicLink(copy("l")));
  }

  @Test
  void statxAndTheJdkDescribeFilesAlike() throws Exception {
    sh("echo x >f; ln f g; ln -s f l; mkfifo p; touch -d '1960-01-01 0:0:0.25' old");
    for (String name : List.of("f", "l", "p", "old", ".", "/dev/null", "/proc/version")) {
      for (boolean follow : List.of(true, false)) {
        Path path = source.resolve(name);
        assertTrue(
            LinuxFiles.status(path, follow).sameAs(FileStatus.findPortably(path, follow)), name);
      }
    }
    assertNull(FileStatus.find(source.resolve("absent")));
    assertThrows(
        FileSystemException.class, () -> FileStatus.find(source.resolve("d/".repeat(3000))));
  }

  @Test
  void aListThatWaitedLongForTheReceiverIsMadeAgain() throws Exception {
    write(source.resolve("early"), "x");
    try (SourceScanner scanner = SourceScanner.start(select(source), Duration.ZERO);
        Connection connection = connect().connection()) {
      await(
          "the scan has ended",
          () ->
              Thread.getAllStackTraces().keySet().stream()
                  .noneMatch(thread -> thread.getName().equals("weft-scan")));
      write(source.resolve("late"), "x");
      assertEquals(0, FileSender.send(connection, true, scanner, new Recorder()).skipped());
    }
    assertEquals(List.of("early", "late"), tree(copy("")));
  }

  @Test
  void holesAreKept() throws Exception {
    sh("truncate -s 20M empty; echo a >f; truncate -s 9000001 f; echo b >>f; truncate -s 20M f");
    sh("head -c 1M /dev/zero >dense");
    send(source);

    for (String name : List.of("empty", "f", "dense")) {
      assertEquals(-1, Files.mismatch(source.resolve(name), copy(name)));
    }
    assertSameListing("%P %s %k\\n");
  }

  @Test
  void hardLinksAreKept() throws Exception {
    sh("mkdir d; echo one >a; ln a b; ln a d/c; echo two >x; ln x ../outside");
    send(source);
    send(source);

    assertSameListing("%P %s\\n");
    assertTrue(Files.isSameFile(copy("a"), copy("b")) && Files.isSameFile(copy("a"), copy("d/c")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aMissingNameIsLinkedToTheCopyThatWasThere(boolean overwriting) throws Exception {
    overwrite = overwriting;
    Path first = write(source.resolve("a"), "one");
    send(first);
    send(first, Files.createLink(source.resolve("b"), first));

    assertTrue(Files.isSameFile(inbox.resolve("a"), inbox.resolve("b")));
  }

  @Test
  void aHardLinkDoesNotStandForOtherContents() throws Exception {
    sh("echo one >a; ln a b");
    for (String differing : List.of("a", "b")) {
      overwrite = false;
      sh("rm -rf ../inbox/source; mkdir ../inbox/source; cp -p a ../inbox/source/a");
      sh("cp -p a ../inbox/source/b; echo two >../inbox/source/" + differing);
      assertContains(refusal(source), "already exists");
      overwrite = true;
      send(source);
      assertEquals("one\n", Files.readString(copy(differing)));
    }
  }

  @Test
  void namesTravelAsBytes() throws Exception {
    sh("mkdir $'\\xfe'; echo 1 >$'\\xfe/caf\\xe9'; echo 2 >$'\\xfe/caf\\xe8'; echo 3 >$'a\\nb\\e'");
    send(source);

    assertEquals(Map.of(), skipped);
    assertSameListing("%P %s\\n");
  }

  @Test
  void whatCannotBeSentIsNamedAndTheRestArrives() throws Exception {
    sh("mkfifo fifo; echo ok >good; mkdir -p $(printf 'd/%.0s' {1..201})");
    send(source);

    assertEquals(Set.of("fifo", "d"), skipped.keySet());
    assertEquals("ok\n", Files.readString(copy("good")));
  }

  @Test
  void aGrowingFileIsNamedAndTheRestArrives() throws Exception {
    Path log = Files.write(temp.resolve("log"), new byte[3 * MIB]);
    afterFirstBytes = () -> Files.writeString(log, "more", APPEND);
    send(log, write(source.resolve("good"), "ok"));

    assertEquals(Set.of("log"), skipped.keySet());
    assertEquals(List.of("good"), tree(inbox));
  }

  @Test
  void whatAppearsOrChangesBehindTheSenderIsNamed() throws Exception {
    Path early = write(source.resolve("early"), "old");
    Path second = Files.createDirectory(temp.resolve("second"));
    Path vanishing = write(temp.resolve("vanishing"), "x");
    Path big = Files.write(temp.resolve("big"), new byte[MIB]);
    TransferListener meddler =
        new Recorder() {
          @Override
          public void advanced(long doneBytes, long totalBytes) {
            if (doneBytes > MIB / 2 && Files.exists(vanishing)) {
              run(
                  () -> {
                    var time = Files.getLastModifiedTime(early);
                    Files.setLastModifiedTime(write(early, "new"), time);
                    write(second.resolve("late"), "x");
                    Files.delete(vanishing);
                  });
            }
          }
        };
    send(meddler, source, second, big, vanishing);

    assertEquals(Set.of("early", "late", "vanishing"), skipped.keySet());
    assertEquals(-1, Files.mismatch(big, inbox.resolve("big")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileWhoseSizeIsNotItsLengthIsReported(boolean emptyCopyExists) throws Exception {
    if (emptyCopyExists) {
      write(inbox.resolve("cpuinfo"), "");
    }
    send(Path.of("/proc/cpuinfo"));

    assertEquals(Set.of("cpuinfo"), skipped.keySet());
    assertEquals(emptyCopyExists, Files.exists(inbox.resolve("cpuinfo")));
  }

  @Test
  void aFileThatIsWrittenThroughAMappingIsReportedOnlyIfItChanges() throws Exception {
    Path file = Files.write(source.resolve("mapped"), new byte[2 * MIB]);
    try (Arena arena = Arena.ofConfined()) {
      ByteBuffer mapping;
      try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
        mapping = channel.map(MapMode.READ_WRITE, 0, 2 * MIB, arena).asByteBuffer();
      }
      // Only the first write to a page changes the file's times.
      mapping.put(0, (byte) 1).put(MIB, (byte) 1);
      afterFirstBytes = () -> mapping.put(0, (byte) 2).put(MIB, (byte) 2);
      send(file);
      assertEquals(Set.of("mapped"), skipped.keySet());
      assertEquals(List.of(), tree(inbox));

      send(file);
      assertEquals(Map.of(), skipped);
      assertEquals(-1, Files.mismatch(file, inbox.resolve("mapped")));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 100})
  void nothingIsLeftUnwrittenInTheCache(int files) throws Exception {
    for (int i = 0; i < files; i++) {
      write(source.resolve("f" + i), "contents");
    }
    assumeTrue(dirtyPages(source.resolve("f0")) >= 0, "this kernel has no cachestat");
    write(copy("f0"), "contents");
    send(source);

    for (String name : tree(source)) {
      assertEquals(0, dirtyPages(copy(name)), name);
    }
  }

  @Test
  void whatArrivesWhileAFullBatchIsSyncedIsStoredAndSyncedToo() throws Exception {
    sh("echo x | tee a b c >d; truncate -s 32M a b");
    send(source.resolve("a"), source.resolve("b"), source.resolve("c"), source.resolve("d"));

    assertEquals(tree(source), tree(inbox));
    for (String name : tree(source)) {
      assertEquals(-1, Files.mismatch(source.resolve(name), inbox.resolve(name)));
      assertTrue(dirtyPages(inbox.resolve(name)) <= 0, name);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatWasThereBeforeBecomesAsPrivateAsItsSource(boolean overwriting) throws Exception {
    overwrite = overwriting;
    sh("mkdir -m 755 d; echo x >f; chmod 644 f");
    send(source);
    sh("chmod 2755 ../inbox/source/d; chmod 700 d; chmod 600 f");
    send(source);

    assertEquals("rw-------", mode(copy("f")));
    assertEquals(02700, (int) Files.getAttribute(copy("d"), "unix:mode") & 07777);
  }

  @Test
  void theSenderIsToldOfAnExistingFolderThatBecomesPrivate() throws Exception {
    sh("mkdir -m 700 d; mkdir -m 755 ../inbox/d; touch ../inbox/d/own");
    List<String> warnings = new ArrayList<>();
    TransferListener listener =
        new TransferListener() {
          @Override
          public void warned(String warning) {
            warnings.add(warning);
          }
        };
    try (Connection connection = connect().connection()) {
      FileSender.send(connection, List.of(source.resolve("d")), listener);
    }

    assertEquals("rwx------", mode(inbox.resolve("d")));
    assertEquals(1, warnings.size());
    assertContains(warnings.getFirst(), "\"d\" from 755 to 700");
  }

  @Test
  void otherUsersAreNotLockedOutOfTheirFiles() throws Exception {
    assumeTrue(Files.getAttribute(source, "unix:uid").equals(0), "only root can give a file away");
    sh("mkdir -m 700 d; mkdir -m 775 ../inbox/d; touch ../inbox/d/f; chown 4711 ../inbox/d/f");

    assertContains(refusal(source.resolve("d")), "775", "holds files of other users");
    assertEquals("rwxrwxr-x", mode(inbox.resolve("d")));
  }

  @Test
  void theMaskOfAnAclIsNotGivenToTheGroup() throws Exception {
    Path shared = write(source.resolve("shared"), "x");
    setAcl(shared, "access", /* user= */ 6, /* group= */ 0, /* other= */ 0);
    Path denied = write(source.resolve("denied"), "x");
    setAcl(denied, "access", /* user= */ 0, /* group= */ 4, /* other= */ 4);
    send(source);

    assertEquals("rw-------", mode(copy("shared")));
    assertEquals("rw-------", mode(copy("denied")));
  }

  @Test
  void anInheritedAclOpensNothing() throws Exception {
    setAcl(inbox, "default", /* user= */ 6, /* group= */ 4, /* other= */ 0);
    sh("echo x >f; chmod 640 f");
    send(source.resolve("f"));

    assertEquals("rw-------", mode(inbox.resolve("f")));
  }

  @Test
  void aGroupKeepsItsRightsOnlyIfItIsTheSame() throws Exception {
    assumeTrue(Files.getAttribute(source, "unix:uid").equals(0), "only root has every group");
    sh("mkdir -m 750 d e; touch same other barred; chmod 640 same other; chmod 604 barred");
    sh("chgrp 54321 other barred d");
    send(source);

    assertEquals("rw-r-----", mode(copy("same")));
    assertEquals("rwxr-x---", mode(copy("e")));
    assertEquals("rw-------", mode(copy("other")));
    assertEquals("rw-------", mode(copy("barred")));
    assertEquals("rwx------", mode(copy("d")));
  }

  @Test
  void aSourceDoesNotPassForItsOwnCopy() throws Exception {
    Path file = write(inbox.resolve("data/f"), "only once");

    assertContains(refusal(file.getParent()), "\"data\" is the source itself");
    assertContains(refusal(write(inbox.resolve("g"), "x")), "\"g\" is the source itself");
  }

  @Test
  void aDotNameIsRefusedAtTheTopAndStoredBelow() throws Exception {
    write(source.resolve(".ssh/authorized_keys"), "key");
    assertContains(refusal(source.resolve(".ssh")), "\".ssh\"", "dot");
    assertEquals(List.of(), tree(inbox));

    send(source);
    assertTrue(Files.exists(copy(".ssh/authorized_keys")));
  }

  private void send(Path... paths) throws Exception {
    send(new Recorder(), paths);
  }

  private void send(TransferListener progress, Path... paths) throws Exception {
    skipped.clear();
    Session session = connect(new FileReceiver(inbox, overwrite));
    try (Connection connection = session.connection()) {
      TransferSummary sent = FileSender.send(connection, List.of(paths), progress);
      TransferSummary received = session.received().get();
      assertEquals(sent.checksum(), received.checksum());
      assertEquals(skipped.size(), sent.skipped());
      assertEquals(skipped.size(), received.skipped());
    }
  }

  private String refusal(Path path) throws IOException {
    Session session = connect(new FileReceiver(inbox, overwrite));
    var refused =
        assertThrows(
            IOException.class,
            () -> FileSender.send(session.connection(), List.of(path), TransferListener.NONE));
    var _ = failure(session.received());
    return refused.getMessage();
  }

  private Path copy(String name) {
    return inbox.resolve("source").resolve(name);
  }

  private void assertSameListing(String format) throws Exception {
    String list = "find %s -mindepth 1 -printf '" + format.replace("%", "%%") + "' | sort";
    sh("diff <(" + list.formatted(".") + ") <(" + list.formatted("../inbox/source") + ")");
  }

  private void sh(String script) throws Exception {
    ProcessBuilder builder = new ProcessBuilder("bash", "-ec", script).directory(source.toFile());
    builder.environment().put("LC_ALL", "C");
    Process shell = builder.redirectErrorStream(true).start();
    String output = new String(shell.getInputStream().readAllBytes(), ISO_8859_1);
    assertEquals(0, shell.waitFor(), script + "\n" + output);
  }

  private static String mode(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path, NOFOLLOW_LINKS));
  }

  /** Sets an ACL with those rights for one named user, the owning group and the others. */
  private static void setAcl(Path path, String kind, int user, int group, int other) {
    ByteBuffer acl = ByteBuffer.allocate(44).order(ByteOrder.LITTLE_ENDIAN).putInt(2);
    int[][] entries = {{1, 6}, {2, user}, {4, group}, {0x10, 6}, {0x20, other}};
    for (int[] entry : entries) {
      acl.putShort((short) entry[0]).putShort((short) entry[1]).putInt(entry[0] == 2 ? 54321 : -1);
    }
    try (NativeMemory memory = new NativeMemory()) {
      long name = memory.string("system.posix_acl_" + kind);
      var outcome =
          Libc.function("setxattr")
              .attempt(memory.string(path.toString()), name, memory.copy(acl.array()), 44, 0);
      assumeTrue((int) outcome.value() == 0, "this file system has no ACLs");
    }
  }

  /** Returns how many pages of a file are dirty or under writeback, or -1 if that is unknown. */
  private static long dirtyPages(Path file) {
    try (NativeMemory memory = new NativeMemory()) {
      long fd = (int) Libc.function("open").attempt(memory.string(file.toString()), 0).value();
      long counts = memory.allocate(40);
      long status =
          Libc.function("syscall").attempt(SYS_CACHESTAT, fd, memory.allocate(16), counts).value();
      Libc.function("close").call(fd);
      return status != 0
          ? -1
          : NativeMemory.readWord(counts + 8) + NativeMemory.readWord(counts + 16);
    }
  }

  private static void run(Change change) {
    try {
      change.make();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private class Recorder implements TransferListener {
    @Override
    public void advanced(long doneBytes, long totalBytes) {
      run(afterFirstBytes);
      afterFirstBytes = () -> {};
    }

    @Override
    public void skipped(Path path, String reason) {
      skipped.put(String.valueOf(path.getFileName()), reason);
    }
  }
}
