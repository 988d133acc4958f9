package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import io.weft.cli.transfer.Progress;
import io.weft.cli.transfer.Receiver;
import io.weft.cli.transfer.Sender;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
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
  void stopGrid() {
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
      assertTrue(sender.out().contains("\"files\":2,\"bytes\":209715204,\"skipped\":1"));
      assertTrue(sender.err().contains("skipped the symbolic link"), sender::toString);
      assertFalse(sender.err().contains("\r"), "progress is for terminals");
      assertTrue(sender.out().contains(receiver.awaitOut("sha256 (\\w{64})").group(1)));
    }
    assertEquals(-1, Files.mismatch(big, inbox.resolve("data/big")));
    assertEquals("noir", Files.readString(Path.of(URI.create(inbox.toUri() + "data/caf%C3%A9"))));
  }

  @Test
  void aReceiverOutlivesBadSendersAndServesOthersMeanwhile() throws Exception {
    Path file = Files.writeString(temp.resolve("f"), "one");
    Node node = grid.join("a");
    try (WeftProcess receiver = receiver();
        Connection _ = node.connect("store", Receiver.SERVICE)) {
      for (int i = 0; i < 20; i++) {
        try (Connection junk = node.connect("store", Receiver.SERVICE)) {
          junk.outputStream().write(new byte[100]);
          assertTrue(junk.inputStream().readAllBytes().length > 0);
        }
      }
      try (Connection good = node.connect("store", Receiver.SERVICE)) {
        Sender.send(good, List.of(file), Progress.NONE);
      }
      receiver.awaitOut("received 1 file, 3 B, from a.local");

      WeftProcess again = WeftProcess.run(1, variables, "send", file.toString(), "store");
      assertTrue(again.err().contains("store.local refused: \"f\" already exists"), again.err());
      assertEquals("", again.out());
    }
  }

  @Test
  void ctrlCRemovesTheTemporaryFileAndFailsTheSender() throws Exception {
    Path big = sparse("big", 8 * MIB);
    CompletableFuture<Void> resume = new CompletableFuture<>();
    try (WeftProcess receiver = receiver();
        Connection connection = grid.join("a").connect("store", Receiver.SERVICE)) {
      Future<?> sending = sendUntil(resume, connection, big);
      Deadline deadline = Deadline.after(Duration.ofSeconds(60));
      while (inbox.toFile().list().length == 0) {
        assertFalse(deadline.expired(), "no temporary file appeared");
        Thread.sleep(5);
      }

      receiver.signal("INT");
      receiver.assertExit(130);
      resume.complete(null);

      assertThrows(ExecutionException.class, sending::get);
      assertEquals(List.of(), List.of(inbox.toFile().list()));
    } finally {
      resume.complete(null);
    }
  }

  @Test
  void aMissingFileIsAUsageErrorBeforeAnyJoining() throws Exception {
    WeftProcess sender = WeftProcess.run(2, Map.of(), "send", "absent.txt", "store");
    assertEquals("weft: cannot send \"absent.txt\": no such file or folder\n", sender.err());
  }

  /** Sends the first chunk, and the rest after {@code resume}. */
  private static Future<?> sendUntil(CompletableFuture<?> resume, Connection to, Path file) {
    Progress pause =
        new Progress() {
          @Override
          public void advanced(long doneBytes, long totalBytes) {
            resume.join();
          }
        };
    FutureTask<?> sending = new FutureTask<>(() -> Sender.send(to, List.of(file), pause));
    Thread.startVirtualThread(sending);
    return sending;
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
