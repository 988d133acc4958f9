package io.weft.grpc;

import io.netty.channel.EventLoop;
import io.netty.channel.MultithreadEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.weft.Node;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** The event loops that all of a node's channels and servers share. Each starts on first use. */
final class NodeEventLoopGroup extends MultithreadEventLoopGroup {
  private static final String THREADS_PROPERTY = "weft.grpc.threads";
  private static final int MAX_THREADS = 1024;

  /** A login node has hundreds of cores, and they are not all ours. */
  private static final int MAX_DEFAULT_THREADS = 8;

  private static final Map<Node, NodeEventLoopGroup> OF_OPEN_NODES = new ConcurrentHashMap<>();

  private NodeEventLoopGroup(Node node) {
    super(threads(), new DefaultThreadFactory("weft-grpc", true), node);
  }

  static synchronized NodeEventLoopGroup of(Node node) {
    NodeEventLoopGroup loops = OF_OPEN_NODES.get(node);
    if (loops == null) {
      loops = new NodeEventLoopGroup(node);
      OF_OPEN_NODES.put(node, loops);
      node.onClose(() -> OF_OPEN_NODES.remove(node));
    }
    return loops;
  }

  private static int threads() {
    String text = System.getProperty(THREADS_PROPERTY);
    if (text == null) {
      return Math.min(Runtime.getRuntime().availableProcessors(), MAX_DEFAULT_THREADS);
    }
    int count = text.matches("[0-9]{1,4}") ? Integer.parseInt(text) : 0;
    if (count < 1 || count > MAX_THREADS) {
      throw new IllegalArgumentException(
          "bad %s \"%s\": expected 1 to %s".formatted(THREADS_PROPERTY, text, MAX_THREADS));
    }
    return count;
  }

  @Override
  protected EventLoop newChild(Executor executor, Object... node) {
    return new PollerEventLoop(this, executor, (Node) node[0]);
  }
}
