package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import io.weft.cli.transfer.FileReceiver;
import io.weft.cli.transfer.FileSender;
import io.weft.cli.transfer.TransferListener;
import io.weft.spi.Deadline;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code weft send} and {@code weft receive} as processes. */
class SendReceiveTest {
  private static final int MIB = 1 << 20;

  @TempDir Path temp;
  private Grid grid;
  private Map<String, String> variables;
  private Path inbox;

  @BeforeEach
  void startGrid() throws IOException {
    grid = Weft.localGrid();
    variables = Map.of("WEFT_TICKET", grid.ticket(Grid.SITE), "LC_ALL", "C");
    inbox = temp.resolve("inbox");
  }

  @AfterEach
  void stopGrid() throws IOException {
    grid.close();
  }

  @Test
  void aFolderLargerThanTheHeapArrivesWithItsAccentsUnderTheCLocale() throws Exception {
    Path folder = Files.createDirectory(temp.resolve("data"));
    Path big = sparse("data/big", 200 * MIB);
    Files.writeString(Path.of(URI.create(folder.toUri() + "caf%C3%A9")), "noir");
    Files.createSymbolicLink(folder.resolve("link"), big);

    try (WeftProcess receiver = receiver("--once");
        WeftProcess sender = small("send", "--json", folder.toString(), "store")) {
      sender.assertExit(0);
      receiver.assertExit(0);
      assertTrue(
          sender.out().contains("\"files\":2,\"bytes\":209715204,\"links\":1,\"skipped\":0"));
      assertFalse(sender.err().contains("\r"), "progress is for terminals");
      assertTrue(sender.out().contains(receiver.awaitOut("sha256 (\\w{64})").group(1)));
    }
    assertEquals(-1, Files.mismatch(big, inbox.resolve("data/big")));
    assertEquals(big, Files.readSymbolicLink(inbox.resolve("data/link")));
    assertEquals("noir", Files.readString(Path.of(URI.create(inbox.toUri() + "data/caf%C3%A9"))));
  }

  @Test
  void aReceiverOutlivesBadSendersAndServesOthersMeanwhile() throws Exception {
    Path file = Files.writeString(temp.resolve("f"), "one");
    Node node = grid.join("a");
    try (WeftProcess receiver = receiver();
        Connection _ = node.connect("store", FileReceiver.SERVICE)) {
      for (int i = 0; i < 20; i++) {
        try (Connection junk = node.connect("store", FileReceiver.SERVICE)) {
          junk.outputStream().write(new byte[100]);
          assertTrue(junk.inputStream().readAllBytes().length > 0);
        }
      }
      try (Connection good = node.connect("store", FileReceiver.SERVICE)) {
        FileSender.send(good, List.of(file), TransferListener.NONE);
      }
      receiver.awaitOut("received 1 file, 3 B, from a.local");

      Files.writeString(file, "two");
      WeftProcess again = WeftProcess.run(1, variables, "send", file.toString(), "store");
      assertTrue(again.err().contains("store.local refused: \"f\" already exists"), again.err());
      assertEquals("", again.out());
    }
  }

  @Test
  void aTransferGoesOnAfterEitherEndWasKilled() throws Exception {
    // Too long to end before a kill. It is cut short for the last run.
    Path big = sparse("big", 4000L * MIB);
    byte[] noise = new byte[MIB];
    new Random(1).nextBytes(noise);
    try (RandomAccessFile file = new RandomAccessFile(big.toFile(), "rw")) {
      // A partial file grows only with data, not with holes.
      for (long offset = 0; offset < file.length(); offset += 4 * MIB) {
        file.seek(offset);
        file.write(noise, 0, 4096);
      }
    }
    String[] send = {"send", "--json", big.toString(), "store"};

    try (WeftProcess receiver = receiver()) {
      try (WeftProcess _ = small(send)) {
        awaitPartial(2 * MIB);
      }
      receiver.awaitErr("the transfer from .* failed");
      long first = partialBytes();
      try (WeftProcess sender = small(send)) {
        awaitPartial(first + MIB);
        receiver.signal("KILL");
        sender.assertExit(1);
      }
    }
    assertEquals(1, inbox.toFile().list().length, "the second run took over the first one's file");
    long kept = partialBytes();
    Files.write(sparse("big", kept), noise, StandardOpenOption.APPEND);

    try (WeftProcess receiver = receiver("--once");
        WeftProcess sender = small(send)) {
      sender.assertExit(0).awaitOut("\"reused_bytes\":" + kept + ",");
      receiver.assertExit(0).awaitOut("the receiver already had");
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(big));
      sender.awaitOut(HexFormat.of().formatHex(digest));
    }
    assertEquals(List.of("big"), List.of(inbox.toFile().list()));
    assertEquals(-1, Files.mismatch(big, inbox.resolve("big")));
  }

  @Test
  void whatCannotBeSentIsNamedAndBothEndsExitWith1() throws Exception {
    Path folder = Files.createDirectory(temp.resolve("data"));
    Files.writeString(folder.resolve("good"), "x");
    Files.writeString(Path.of(URI.create(folder.toUri() + "%E9.o")), "x");
    Files.writeString(Path.of(URI.create(temp.toUri() + "caf%E9")), "x");
    Files.setPosixFilePermissions(Files.createFile(folder.resolve("secret")), Set.of());
    Files.setPosixFilePermissions(Files.createDirectory(folder.resolve("closed")), Set.of());
    ProcessBuilder send = WeftProcess.command(variables, "send").directory(temp.toFile());
    String script = "exec \"$@\" --exclude=$'\\xe9.*' data caf* store";
    send.command().addAll(0, List.of("bash", "-c", script, "bash"));
    if (Files.isReadable(folder.resolve("secret"))) {
      send.command().addAll(0, List.of("setpriv", "--bounding-set=-dac_override,-dac_read_search"));
    }

    try (WeftProcess receiver = receiver("--once");
        WeftProcess sender = new WeftProcess(send)) {
      sender.assertExit(1).awaitErr("cannot send \"data/secret\": permission denied");
      sender.awaitErr("cannot send \"data/closed\": permission denied");
      receiver.assertExit(1).awaitErr("incomplete: 2 entries");
    }
    assertEquals(Set.of("good", "closed"), Set.of(inbox.resolve("data").toFile().list()));
    assertEquals("x", Files.readString(Path.of(URI.create(inbox.toUri() + "caf%E9"))));
  }

  @Test
  void oneTicketCannotTakeEverySlot() throws Exception {
    Path file = Files.writeString(temp.resolve("f"), "one");
    Node greedy = grid.builder("far").name("greedy").join();
    try (WeftProcess receiver = receiver("--allow", "*.*")) {
      List<Connection> silent = new ArrayList<>();
      for (int i = 0; i < 40; i++) {
        silent.add(greedy.connect("store." + Grid.SITE, FileReceiver.SERVICE));
      }
      try (Connection good = grid.join("a").connect("store", FileReceiver.SERVICE)) {
        FileSender.send(good, List.of(file), TransferListener.NONE);
      }
      receiver.awaitOut("received 1 file");
      assertFalse(receiver.err().contains("was silent"), receiver::toString);

      Connection last = silent.removeLast();
      silent.forEach(Connection::abort);
      FileSender.send(last, List.of(file), TransferListener.NONE);
      receiver.awaitOut("1 file is already up to date");
    }
  }

  @Test
  void aMissingFileIsAUsageErrorBeforeAnyJoining() throws Exception {
    WeftProcess sender = WeftProcess.run(2, Map.of(), "send", "absent.txt", "store");
    assertEquals("weft: cannot send \"absent.txt\": no such file or folder\n", sender.err());
  }

  @Test
  void theFormsOfScpAreExplained() throws Exception {
    String push = WeftProcess.run(2, Map.of(), "send", "pom.xml", "store:/tmp").err();
    assertTrue(push.contains("the receiver chooses the folder"), push);
    String pull = WeftProcess.run(2, Map.of(), "send", "store:/tmp/x", ".").err();
    assertTrue(pull.contains("send only pushes"), pull);
  }

  private void awaitPartial(long bytes) throws InterruptedException {
    Deadline deadline = Deadline.after(Duration.ofSeconds(60));
    while (partialBytes() < bytes) {
      assertFalse(deadline.expired(), "no partial file grew to " + bytes + " bytes");
      Thread.sleep(5);
    }
  }

  private long partialBytes() {
    return Stream.of(inbox.toFile().listFiles()).mapToLong(File::length).max().orElse(0);
  }

  private WeftProcess receiver(String... options) throws Exception {
    List<String> args = new ArrayList<>(List.of("receive", "--name", "store", inbox.toString()));
    args.addAll(List.of(options));
    WeftProcess receiver = small(args.toArray(String[]::new));
    try {
      return receiver.awaitReady();
    } catch (AssertionError | InterruptedException e) {
      receiver.close();
      throw e;
    }
  }

  /** Starts weft with a small heap, and with the compiler that makes SHA-256 quick. */
  private WeftProcess small(String... args) throws IOException {
    ProcessBuilder builder = WeftProcess.command(variables, args);
    builder.command().remove("-XX:TieredStopAtLevel=1");
    builder.command().add(1, "-Xmx48m");
    return new WeftProcess(WeftProcess.interruptible(builder));
  }

  private Path sparse(String name, long size) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(temp.resolve(name).toFile(), "rw")) {
      file.setLength(size);
    }
    return temp.resolve(name);
  }
}
