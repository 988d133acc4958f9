package io.weft;

import io.weft.spi.Launcher;
import java.io.IOException;
import java.util.ServiceLoader;

/**
 * The way in.
 *
 * {@snippet :
 * try (Node node = Weft.join(); Listener listener = node.listen("echo")) {
 *   Connection in = listener.accept();
 *   Connection out = node.connect("solver.lyon", "results");
 * }
 * }
 */
public final class Weft {
  private Weft() {}

  /**
   * Joins the grid that the {@code WEFT_} environment variables describe.
   *
   * @see NodeBuilder
   */
  public static Node join() throws IOException {
    return builder().join();
  }

  /** Returns a builder, in which whatever is not set comes from the environment. */
  public static NodeBuilder builder() {
    return new NodeBuilder(System.getenv());
  }

  /** Starts a grid in this process, on loopback. It needs no ticket and writes no key to disk. */
  public static Grid localGrid() throws IOException {
    return launcher().startGrid();
  }

  static Launcher launcher() throws ConfigException {
    return ServiceLoader.load(Launcher.class, Weft.class.getClassLoader())
        .findFirst()
        .orElseThrow(
            () ->
                new ConfigException(
                    "weft-launcher is not on the class path: add it, run the program with"
                        + " \"weft java\", or in OSGi pass the Engine service to join(Engine)"));
  }
}
