package io.weft.support;

import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** The one node that MPI and the other adapters share in a process. It is safe for many threads. */
public final class ProcessNode {
  // Guarded by the class.
  private static @Nullable Node node;
  private static boolean kept;

  /** Joins a grid. */
  public interface Joiner {
    Node join() throws IOException;
  }

  /** A service for processes whose node must have a certain name, whoever asks for it first. */
  public interface Role {
    /** Returns how a process with these variables joins, if it has this role. */
    Optional<Joiner> joiner(Map<String, String> variables);
  }

  private ProcessNode() {}

  /**
   * Returns the node, which first joins as the {@code WEFT_} variables say. It stays until the
   * process ends, so the caller does not close it.
   */
  public static synchronized Node get() throws IOException {
    Node shared = borrow(ProcessNode::join);
    kept = true;
    return shared;
  }

  /**
   * Makes the caller's node that of the process, until the caller closes it.
   *
   * @throws IllegalStateException if the process has another
   */
  public static synchronized void set(Node own) {
    if (node != null && !node.equals(own)) {
      throw new IllegalStateException("this process already has the node " + node.name());
    }
    kept = true;
    adopt(own);
  }

  /** Returns the node until {@link #giveBack}, and joins with {@code joiner} if there is none. */
  public static synchronized Node borrow(Joiner joiner) throws IOException {
    return node != null ? node : adopt(joiner.join());
  }

  /** Closes a borrowed node, unless {@link #get} or {@link #set} has been called for it. */
  public static void giveBack(Node borrowed) throws IOException {
    synchronized (ProcessNode.class) {
      if (kept) {
        return;
      }
      forget(borrowed);
    }
    borrowed.close();
  }

  private static Node adopt(Node joined) {
    node = joined;
    joined.onClose(() -> forget(joined));
    return joined;
  }

  private static synchronized void forget(Node closed) {
    if (closed.equals(node)) {
      node = null;
      kept = false;
    }
  }

  private static Node join() throws IOException {
    for (Role role : ServiceLoader.load(Role.class, ProcessNode.class.getClassLoader())) {
      Optional<Joiner> joiner = role.joiner(System.getenv());
      if (joiner.isPresent()) {
        return joiner.get().join();
      }
    }
    return Weft.join();
  }
}
