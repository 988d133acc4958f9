package io.weft.runtime.negotiate;

import io.weft.runtime.concurrent.CloseableQueue;
import io.weft.runtime.signal.SetupException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Queues the unread set-up messages of one stack's layers, by layer ID. */
final class LayerMessages {
  private static final int MAX_LAYERS = 1024;
  private static final int MAX_UNREAD_MESSAGES = 256;

  // Guarded by this.
  private final Map<String, CloseableQueue<byte[]>> queues = new HashMap<>();
  private final LinkedHashSet<String> closedLayers = new LinkedHashSet<>();
  private @Nullable SetupException failure;

  /** Queues a message, unless its layer has been closed. */
  synchronized void deliver(String layerId, byte[] body) throws IOException {
    int unread = 0;
    for (CloseableQueue<byte[]> queue : queues.values()) {
      unread += queue.size();
    }
    if (unread >= MAX_UNREAD_MESSAGES) {
      throw new ProtocolException("more than " + MAX_UNREAD_MESSAGES + " messages are unread");
    }
    if (!closedLayers.contains(layerId)) {
      queue(layerId).offer(body);
    }
  }

  /** Returns a layer's queue. After a failure it still gives what had arrived. */
  synchronized CloseableQueue<byte[]> queue(String layerId) throws IOException {
    if (!queues.containsKey(layerId)) {
      if (failure != null) {
        throw failure;
      }
      if (closedLayers.contains(layerId)) {
        throw new ClosedChannelException();
      }
      if (queues.size() >= MAX_LAYERS) {
        throw new ProtocolException("more than " + MAX_LAYERS + " layers have messages");
      }
    }
    return queues.computeIfAbsent(layerId, _ -> new CloseableQueue<>());
  }

  /** Drops the messages of a closed layer, and any that arrive later. */
  synchronized void close(String layerId) {
    CloseableQueue<byte[]> queue = queues.remove(layerId);
    if (queue != null) {
      queue.drain();
    }
    if (failure == null && closedLayers.add(layerId) && closedLayers.size() > MAX_LAYERS) {
      closedLayers.removeFirst();
    }
  }

  synchronized void fail(SetupException reason) {
    failure = reason;
    queues.values().forEach(queue -> queue.close(() -> reason));
  }
}
