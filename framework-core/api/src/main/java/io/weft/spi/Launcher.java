package io.weft.spi;

import io.weft.Engine;
import io.weft.Grid;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.ServiceLoader;

/** Starts Weft on a plain class path, where {@link ServiceLoader} finds it. */
public interface Launcher {
  /** A share in a running framework, which stops when its last lease is closed. */
  interface Lease extends AutoCloseable {
    /** Returns the framework's engine. */
    Engine engine();

    /** Returns the services of that type, which the class path exports, that bundles offer now. */
    <T> List<T> services(Class<T> type);

    @Override
    void close();
  }

  /** Starts the framework that watches that plug-in folder, or shares the one that does. */
  Lease launch(Path plugins) throws IOException;

  /** Does the work of {@link io.weft.NodeBuilder#deriveTicket}. */
  String deriveTicket(String ticketOrPath, String names, Duration lifetime) throws IOException;

  /** Starts a grid in this process. */
  Grid startGrid() throws IOException;

  /** Starts a grid whose nodes are new JVMs, with the type of key that those can use soonest. */
  default Grid startJobGrid() throws IOException {
    return startGrid();
  }
}
