package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Weft;
import io.weft.cli.transfer.Destination.Place;
import io.weft.cli.transfer.TransferMessage.Accept;
import io.weft.cli.transfer.TransferMessage.Digest;
import io.weft.cli.transfer.TransferMessage.End;
import io.weft.cli.transfer.TransferMessage.Entry;
import io.weft.cli.transfer.TransferMessage.Extent;
import io.weft.cli.transfer.TransferMessage.Kind;
import io.weft.cli.transfer.TransferMessage.Offer;
import io.weft.cli.transfer.TransferMessage.Refused;
import io.weft.cli.transfer.TransferMessage.Stored;
import io.weft.internal.limit.FairShare;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real receiver, and a sender whose every message the test chooses. */
class BadSenderTest extends TransferFixture {
  private static final Offer OFFER = new Offer(TransferMessage.VERSION, false);
  private static final Entry FILE = file(0, "f", 3);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "..",
        "../out",
        "a/b",
        "",
        ".",
        "a\0b",
        ".weft-0123456789abcdef.part",
        ".WEFT-0123456789abcdef0123456789abcdef-0123456789abcdef.part"
      })
  void aPathOrAPartialFilesNameIsRefusedInTheOfferAndAfterIt(String name) throws IOException {
    assertContains(new Script().say(OFFER, file(0, name, 3)).refusal(), "name");
    assertContains(new Script().offer(FILE).say(file(0, name, 3)).refusal(), "name");
    assertEquals(List.of("inbox", "source"), tree(temp));
  }

  @Test
  void anAbsoluteNameIsRefused() throws IOException {
    Entry absolute = file(0, temp.resolve("out").toString(), 3);
    assertContains(new Script().offer(FILE).say(absolute).refusal(), "not a plain file name");
  }

  @Test
  void whatMakesNoSenseIsRefusedWithTheReason() throws IOException {
    assertContains(new Script().say(new Offer(1, false)).refusal(), "version 1", "upgrade");
    assertContains(new Script().raw("GET / HTTP/1.1\r\n").refusal(), "does not speak");
    assertContains(new Script().say(new Accept()).refusal(), "expected the message Offer");
    assertContains(new Script().say(OFFER, file(1, "f", 0)).refusal(), "lies in no folder");
    assertContains(new Script().say(OFFER, file(0, "f", -1)).refusal(), "size -1");
    assertContains(new Script().say(OFFER, file(0, "f", 1L << 62), new End()).refusal(), "free");
    assertContains(new Script().offer(FILE).say(file(0, "f", 4)).refusal(), "changed after");
    assertContains(new Script().offer(FILE).say(new End()).refusal(), "changed after");
    assertEquals(List.of(), tree(inbox));
  }

  @Test
  void aWrongChecksumLeavesTheOldFile() throws Exception {
    write(inbox.resolve("f"), "old");
    Script script = new Script(new FileReceiver(inbox, true)).offer(FILE);

    assertContains(script.say(FILE).data("new").say(digest("wen")).refusal(), "\"f\"", "checksum");
    assertEquals(List.of("f"), tree(inbox));
    assertEquals("old", Files.readString(inbox.resolve("f")));
  }

  @Test
  void aSenderThatLeavesBeforeAnyDataIsWrittenLeavesNothing() throws Exception {
    Script script = new Script().offer(FILE).say(FILE).say(new Extent(3, false)).raw("ab");
    await("the temporary file is there", () -> tree(inbox).size() == 1);
    assertContains(tree(inbox).getFirst(), ".weft-", ".part");

    script.session.connection().close();

    assertContains(failure(script.session.received()), "\"f\"", "closed the connection early");
    assertEquals(List.of(), tree(inbox));
  }

  @Test
  void anExtentOrALinkThatLeadsOutsideItsFileOrTransferIsRefused() throws IOException {
    for (long bytes : new long[] {-1, 0, 4, 1L << 32}) {
      assertContains(
          new Script().offer(FILE).say(FILE, new Extent(bytes, true)).refusal(), "extent");
    }
    Entry link = FILE.hardLink(0, FileName.of("g"));
    assertContains(new Script().offer(link).say(link, new End()).refusal(), "to no file");
    assertEquals(List.of(), tree(inbox));
  }

  @Test
  void aLinkAndAFolderOfOneNameInOneTransferLeadNowhere() throws Exception {
    FileName outside = FileName.of(source.toString());
    Entry link = new Entry(0, FileName.of("d"), Kind.SYMLINK, 0, 0, 0, "", 0, 0, 0, outside);
    Entry[] entries = {link, folder("d"), file(1, "f", 0)};

    new Script().offer(entries).say(entries).say(digest(""), new End()).refusal();
    assertContains(new Script().say(OFFER, link, file(1, "f", 0)).refusal(), "\"d\"");
    assertEquals(List.of(), tree(source));
  }

  @Test
  void namesThatDifferInCaseAreRefusedWhereTheyWouldShareAFile() throws IOException {
    ReceiveFolder folding =
        new ReceiveFolder(inbox, true, new Permissions(0755, true), true, true, true);
    ProtectedPaths none = new ProtectedPaths(List.of(), List.of());
    try (MemoryQuota memory = new MemoryQuota(new FairShare(250, 250), "ticket")) {
      Destination destination = new Destination(folding, none, "", memory);
      destination.checkCaseConflict(destination.check(file(0, "Résumé", 0)));
      Place twin = destination.check(file(0, "RÉSUMÉ", 0));
      assertContains(
          assertThrows(IOException.class, () -> destination.checkCaseConflict(twin)).getMessage(),
          "only in case");
      Place large = destination.check(file(0, "x".repeat(200), 0));
      assertContains(
          assertThrows(IOException.class, () -> destination.checkCaseConflict(large)).getMessage(),
          "memory");
    }
  }

  @Test
  void theSameFileThatAnotherRunStoredMeanwhileIsNoClash() throws Exception {
    Script script = new Script().offer(FILE);
    write(inbox.resolve("f"), "one");
    assertInstanceOf(
        Stored.class, script.say(FILE).data("one").say(digest("one"), new End()).channel.read());
    assertEquals(List.of("f"), tree(inbox));
  }

  @Test
  void aSilentSenderIsGivenUp() throws IOException {
    assertContains(
        new Script(new FileReceiver(inbox, false, Weft.builder().config(), Duration.ofSeconds(1)))
            .refusal(),
        "silent");
  }

  @Test
  void ofTwoSendersThatRaceForANameOnlyTheFirstToFinishGetsIt() throws Exception {
    Script slow = new Script().offer(FILE);
    Script quick = new Script().offer(FILE);
    slow.say(FILE).data("one");
    quick.say(FILE).data("two");
    await("both have passed every check", () -> tree(inbox).size() == 2);

    assertInstanceOf(Stored.class, quick.say(digest("two"), new End()).channel.read());
    assertContains(slow.say(digest("one"), new End()).refusal(), "already exists");

    assertEquals(List.of("f"), tree(inbox));
    assertEquals("two", Files.readString(inbox.resolve("f")));
  }

  @Test
  void aNameThatIsTakenInANewFolderIsNotReplaced() throws Exception {
    Entry folder = folder("d");
    Entry file = file(1, "f", 0);
    Script script = new Script().offer(folder, file).say(folder);
    await("the folder is made", () -> Files.exists(inbox.resolve("d")));
    Path taken = write(inbox.resolve("d/f"), "old");

    assertContains(script.say(file, digest(""), new End()).refusal(), "already exists");
    assertEquals("old", Files.readString(taken));
  }

  @Test
  void aFolderThatBecomesALinkOnTheWayIsNotFollowed() throws Exception {
    Entry folder = folder("d");
    Script script = new Script().offer(folder, file(1, "f", 0)).say(folder);
    Path made = inbox.resolve("d");
    await("the folder is made", () -> Files.exists(made));
    Files.delete(made);
    Files.createSymbolicLink(made, source);

    assertContains(script.say(file(1, "f", 0)).refusal(), "removed or replaced");
    assertEquals(List.of(), tree(source));
  }

  @Test
  void aHigherFolderThatBecomesALinkIsNotFollowed() throws Exception {
    Files.createDirectory(source.resolve("e"));
    Script script = storeOneOfTwoFilesBelow();
    Files.move(inbox.resolve("d"), temp.resolve("moved"));
    Files.createSymbolicLink(inbox.resolve("d"), source);

    assertContains(script.say(file(2, "g", 0)).refusal(), "d/e/g", "removed or replaced");
    assertEquals(List.of("e"), tree(source));
  }

  @Test
  void noFileGetsItsNameThroughALinkToAFolderThatWasMoved() throws Exception {
    Script script = storeOneOfTwoFilesBelow();
    Path moved = Files.move(inbox.resolve("d"), temp.resolve("moved"));
    Files.createSymbolicLink(inbox.resolve("d"), moved);

    script.say(file(2, "g", 0), digest(""), new End());
    assertContains(script.refusal(), "removed or replaced");
    assertEquals(List.of("e"), tree(moved));
  }

  /** Offers d/e/f and d/e/g, and returns once the first has a temporary name. */
  private Script storeOneOfTwoFilesBelow() throws Exception {
    Entry inner =
        new Entry(1, FileName.of("e"), Kind.FOLDER, 0, 0, 0755, "", 0, 0, 0, Entry.NO_TARGET);
    Entry[] first = {folder("d"), inner, file(2, "f", 0)};
    Script script = new Script().offer(first[0], first[1], first[2], file(2, "g", 0));
    script.say(first).say(digest(""));
    await("the first file is there", () -> tree(inbox).size() == 3);
    return script;
  }

  private static Entry file(int depth, String name, long size) {
    return new Entry(
        depth, FileName.of(name), Kind.FILE, size, size, 0644, "", 0, 0, 0, Entry.NO_TARGET);
  }

  private static Entry folder(String name) {
    return new Entry(0, FileName.of(name), Kind.FOLDER, 0, 0, 0755, "", 0, 0, 0, Entry.NO_TARGET);
  }

  private static Digest digest(String text) throws Exception {
    byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
    return new Digest(HexFormat.of().formatHex(digest));
  }

  private final class Script {
    final Session session;
    final TransferChannel channel;

    Script() throws IOException {
      this(new FileReceiver(inbox, false));
    }

    Script(FileReceiver receiver) throws IOException {
      session = connect(receiver);
      channel = new TransferChannel(session.connection());
    }

    Script say(TransferMessage... messages) throws IOException {
      for (TransferMessage message : messages) {
        channel.write(message);
      }
      channel.flush();
      return this;
    }

    Script data(String text) throws IOException {
      return say(new Extent(text.length(), false)).raw(text);
    }

    Script raw(String text) throws IOException {
      channel.write(ByteBuffer.wrap(text.getBytes(UTF_8)));
      return say();
    }

    Script offer(Entry... entries) throws IOException {
      assertInstanceOf(Accept.class, say(OFFER).say(entries).say(new End()).channel.read());
      return this;
    }

    String refusal() throws IOException {
      String reason = channel.read().as(Refused.class).reason();
      session.connection().abort();
      assertContains(failure(session.received()), reason);
      return reason;
    }
  }
}
