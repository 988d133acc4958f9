package io.weft.rendezvous.session;

import io.weft.NodeName;
import io.weft.internal.lifecycle.Threads;
import io.weft.rendezvous.connection.NodeLimits;
import io.weft.rendezvous.connection.TokenBucket;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;

/** Enforces the rate and size limits on one node's messages. */
final class MessageRateLimiter {
  /** Lets a node that has been quiet open channels to a thousand peers at once. */
  private static final Duration BURST = Duration.ofSeconds(10);

  /** A refusal costs as much as a message, so a flood of them is slowed down too. */
  private static final Duration PAUSE_PER_REFUSAL = Duration.ofMillis(1);

  private final NodeName node;
  private final NodeLimits limits;
  private final TokenBucket routes;
  private final TokenBucket requests;

  MessageRateLimiter(NodeName node, NodeLimits limits) {
    this.node = node;
    this.limits = limits;
    routes = new TokenBucket(limits.messageRate().number(), BURST, System::nanoTime);
    requests = new TokenBucket(limits.messageRate().number(), BURST, System::nanoTime);
  }

  /** Returns why a message of that size may not be routed, if it may not. */
  Optional<String> whyRefused(int payloadBytes) throws InterruptedIOException {
    if (!routes.tryTake()) {
      Threads.sleep(PAUSE_PER_REFUSAL);
      String what = node + " sends too many messages a second through the rendezvous";
      return Optional.of(limits.messageRate().explain(what));
    }
    if (payloadBytes > limits.messageSize().number()) {
      String what = "a message of " + payloadBytes + " bytes is too large for the rendezvous";
      return Optional.of(limits.messageSize().explain(what));
    }
    return Optional.empty();
  }

  /** Delays the node's requests to the rendezvous itself, so that they stay within the rate. */
  void pace(int messages) throws InterruptedIOException {
    Threads.sleep(requests.borrow(messages));
  }
}
