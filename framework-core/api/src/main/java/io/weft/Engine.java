package io.weft;

import io.weft.spi.Descriptor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The OSGi service that the runtime bundle registers. */
public interface Engine {
  /** Joins a grid. The node is closed when the runtime bundle stops, if not before. */
  Node join(NodeConfig config) throws IOException;

  /** Starts every installed component and reports on them. */
  Inventory inventory();

  /**
   * Checks a site file against the installed components.
   *
   * @param environment the variables that {@code ${NAME}} stands for
   * @throws ConfigException with one line for each mistake
   */
  void check(Path siteFile, Map<String, String> environment) throws ConfigException;

  /**
   * What is installed.
   *
   * @param components sorted by name
   * @param problems one line for each bundle that offers nothing because something is wrong
   */
  record Inventory(List<Installed> components, List<String> problems) {}

  /**
   * One component.
   *
   * @param bundle the symbolic name and version of the bundle that provides it
   * @param whyUnused why it cannot serve here, if so
   */
  record Installed(Descriptor descriptor, String bundle, Optional<String> whyUnused) {}
}
