package io.weft.runtime.session;

import io.weft.runtime.concurrent.Futures;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Paths;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A component for both ends of a test, which decides when and whether it opens. */
final class ScriptedComponent implements Component {
  /** How often an initiator has begun to open it. */
  final AtomicInteger attempts = new AtomicInteger();

  /** The paths of a layer that moves. */
  final CompletableFuture<Paths> initiatorPaths = new CompletableFuture<>();

  final CompletableFuture<Paths> acceptorPaths = new CompletableFuture<>();

  private final Descriptor descriptor;
  private final Map<String, List<Link>> links = new ConcurrentHashMap<>();
  private volatile CompletableFuture<Boolean> works = CompletableFuture.completedFuture(true);

  ScriptedComponent(Descriptor.Kind kind, String name, Trait... traits) {
    descriptor = Descriptor.of(SPI_VERSION, kind, name, "for tests").withTraits(traits);
  }

  /** Makes the initiator's attempts wait until {@link #work} is called. */
  void hang() {
    works = new CompletableFuture<>();
  }

  void work() {
    works.complete(true);
    works = CompletableFuture.completedFuture(true);
  }

  void fail() {
    works = CompletableFuture.completedFuture(false);
  }

  @Override
  public Descriptor descriptor() {
    return descriptor;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    if (setup.initiator()) {
      attempts.incrementAndGet();
      CompletableFuture<Boolean> verdict = works;
      if (!Futures.await(verdict, deadline) || !verdict.join()) {
        throw new IOException("unreachable");
      }
    }
    if (descriptor.has(Trait.MOVES)) {
      (setup.initiator() ? initiatorPaths : acceptorPaths)
          .complete(setup.paths(Duration.ofMinutes(1)));
    }
    // Each end looks up the link by the secret that the other has sent.
    String key = HexFormat.of().formatHex(setup.exchange(setup.secret("link"), deadline));
    return links.computeIfAbsent(key, _ -> MemoryLink.pair()).get(setup.initiator() ? 0 : 1);
  }
}
