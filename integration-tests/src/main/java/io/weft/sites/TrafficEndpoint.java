package io.weft.sites;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import java.io.IOException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;

/** One end of a {@link LabTransfer}, in a {@link NodeAgent}. */
final class TrafficEndpoint {
  static final int BLOCK_BYTES = 4096;

  private static final String SERVICE = "traffic";

  private final Node node;
  private final AtomicLong received = new AtomicLong();
  private final AtomicLong longestGapNanos = new AtomicLong();
  private CompletableFuture<Connection> connection = new CompletableFuture<>();
  private CompletableFuture<String> sending = new CompletableFuture<>();
  private CompletableFuture<String> receiving = new CompletableFuture<>();
  private volatile Duration pace = Duration.ZERO;
  private volatile boolean held;
  private volatile boolean ending;

  TrafficEndpoint(Node node) {
    this.node = node;
  }

  String answer(String command, List<String> arguments) throws IOException {
    switch (command) {
      case "accept" -> {
        Listener listener = node.listen(SERVICE);
        connection = inBackground(listener::accept);
      }
      case "connect" ->
          connection =
              CompletableFuture.completedFuture(node.connect(arguments.getFirst(), SERVICE));
      case "start" -> {
        pace = Duration.parse(arguments.getFirst());
        Connection open = await(connection);
        sending = inBackground(() -> send(open));
        receiving = inBackground(() -> receive(open));
      }
      case "hold" -> held = Boolean.parseBoolean(arguments.getFirst());
      case "end" -> ending = true;
      case "state" -> {
        if (receiving.isDone() || sending.isDone()) {
          throw new IOException(
              "a direction came to a clean end: "
                  + await(receiving.isDone() ? receiving : sending));
        }
        return received + " " + await(connection).assembly();
      }
      case "gap" -> {
        return "" + longestGapNanos.getAndSet(0);
      }
      case "sent" -> {
        return await(sending);
      }
      case "received" -> {
        return await(receiving);
      }
      default -> throw new IllegalArgumentException("no command traffic " + command);
    }
    return "";
  }

  private String send(Connection to) throws Exception {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    SplittableRandom random = new SplittableRandom(node.name().hashCode());
    byte[] block = new byte[BLOCK_BYTES];
    long bytes = 0;
    for (; !ending; Thread.sleep(pace)) {
      if (!held) {
        random.nextBytes(block);
        digest.update(block);
        to.outputStream().write(block);
        bytes += block.length;
      }
    }
    to.shutdownOutput();
    return sum(bytes, digest);
  }

  private String receive(Connection from) throws Exception {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    byte[] block = new byte[16 * BLOCK_BYTES];
    long last = System.nanoTime();
    for (int count; (count = from.inputStream().read(block)) >= 0; ) {
      long now = System.nanoTime();
      longestGapNanos.accumulateAndGet(now - last, Math::max);
      last = now;
      digest.update(block, 0, count);
      received.addAndGet(count);
    }
    return sum(received.get(), digest);
  }

  private static String sum(long bytes, MessageDigest digest) {
    return bytes + " bytes, SHA-256 " + HexFormat.of().formatHex(digest.digest());
  }

  private static <T> CompletableFuture<T> inBackground(Callable<T> work) {
    CompletableFuture<T> outcome = new CompletableFuture<>();
    Thread.ofPlatform()
        .daemon()
        .start(
            () -> {
              try {
                outcome.complete(work.call());
              } catch (Exception e) {
                outcome.completeExceptionally(e);
              }
            });
    return outcome;
  }

  private static <T> T await(CompletableFuture<T> outcome) throws IOException {
    try {
      return outcome.join();
    } catch (CompletionException e) {
      throw new IOException(String.valueOf(e.getCause()), e);
    }
  }
}
