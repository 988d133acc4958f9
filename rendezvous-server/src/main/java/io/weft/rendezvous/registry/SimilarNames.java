package io.weft.rendezvous.registry;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Spelling;
import io.weft.rendezvous.connection.TokenBucket;
import io.weft.rendezvous.federation.Directory;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Finds the nodes that a wrong name may have meant. */
public final class SimilarNames {
  private static final int MAX_SUGGESTIONS = 3;

  /** A search reads every name, so thousands of failing connects get only some suggestions. */
  private static final int NAMES_READ_PER_SECOND = 20_000;

  private final Directory directory;
  private final TokenBucket budget =
      new TokenBucket(NAMES_READ_PER_SECOND, Duration.ofSeconds(5), System::nanoTime);

  public SimilarNames(Directory directory) {
    this.directory = directory;
  }

  /** Returns the nodes with that host label or the most similar name, those of its site first. */
  public List<Entry> find(NodeName wrong, NodeName asker) {
    if (!budget.tryTake()) {
      return List.of();
    }
    budget.borrow(directory.size());
    List<Entry> others =
        directory.list(Glob.ANY).stream().filter(one -> !one.name().equals(asker)).toList();
    Optional<String> nearest =
        Spelling.nearest(wrong.name(), others.stream().map(one -> one.name().name()).toList());
    List<NodeName> labelled = NodeName.withHostLabel(wrong.name());
    return others.stream()
        .filter(
            one -> labelled.contains(one.name()) || nearest.equals(Optional.of(one.name().name())))
        .sorted(
            Comparator.comparing((Entry one) -> !labelled.contains(one.name()))
                .thenComparing(one -> !one.name().site().equals(wrong.site())))
        .limit(MAX_SUGGESTIONS)
        .toList();
  }
}
