package io.weft.cli.transfer;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Two nodes, a folder to send from and a folder to receive in. */
abstract class TransferFixture {
  static Grid grid;
  static Node sending;
  private static Listener listener;

  @TempDir Path temp;
  Path source;
  Path inbox;

  /** The sender's end of a connection, and the receiver's outcome. */
  record Session(Connection connection, Future<TransferSummary> received) {}

  @BeforeAll
  static void startGrid() throws IOException {
    grid = Weft.localGrid();
    sending = grid.join("a");
    listener = grid.join("b").listen(FileReceiver.SERVICE);
  }

  @AfterAll
  static void stopGrid() throws IOException {
    grid.close();
  }

  @BeforeEach
  void makeFolders() throws IOException {
    source = Files.createDirectory(temp.resolve("source"));
    inbox = Files.createDirectory(temp.resolve("inbox"));
  }

  Session connect(FileReceiver receiver) throws IOException {
    return connect(sending, receiver);
  }

  Session connect(Node from, FileReceiver receiver) throws IOException {
    Connection out = from.connect("b." + Grid.SITE, FileReceiver.SERVICE);
    Connection in = listener.accept();
    FutureTask<TransferSummary> task =
        new FutureTask<>(
            () -> {
              try (in) {
                return receiver.receive(in, TransferListener.NONE);
              }
            });
    Thread.startVirtualThread(task);
    return new Session(out, task);
  }

  /** Returns the public key by which the receiver knows the sending node. */
  static byte[] senderKey() throws IOException {
    try (Connection _ = sending.connect("b." + Grid.SITE, FileReceiver.SERVICE);
        Connection in = listener.accept()) {
      return in.peerChain().getFirst().getPublicKey().getEncoded();
    }
  }

  Session connect() throws IOException {
    return connect(new FileReceiver(inbox, false));
  }

  static FileSelection select(Path... paths) throws IOException {
    return new FileSelection(Stream.of(paths).map(PathBytes::of).toList(), List.of());
  }

  static String failure(Future<?> outcome) {
    return assertThrows(ExecutionException.class, outcome::get).getCause().getMessage();
  }

  static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  /** Returns everything under a folder, sorted, by its relative path. */
  static List<String> tree(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.skip(1).map(path -> folder.relativize(path).toString()).sorted().toList();
    }
  }

  static void await(String what, Callable<Boolean> condition) throws Exception {
    Deadline deadline = Deadline.after(Duration.ofSeconds(60));
    while (!condition.call()) {
      assertFalse(deadline.expired(), "gave up waiting until " + what);
      Thread.sleep(5);
    }
  }

  static void assertContains(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), "no \"" + part + "\" in: " + text);
    }
  }
}
