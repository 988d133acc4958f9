package io.weft;

import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import java.io.IOException;
import java.net.InetSocketAddress;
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
  Report check(Path siteFile, Map<String, String> environment) throws ConfigException;

  /** Does the same for a policy, which is read by itself. */
  Report checkPolicy(Path policy, Map<String, String> environment) throws ConfigException;

  /**
   * Examines all that a node with these options needs, and goes on after a problem as far as it
   * can. It dials the rendezvous but does not join, so it takes no name.
   */
  List<Finding> examine(NodeConfig config);

  /**
   * Gives a server the dialler with which a node with these options would reach its rendezvous. The
   * ticket may be of any role. It is closed when the runtime bundle stops, if not before.
   *
   * @throws ConfigException if the ticket, the site file or another option is bad
   */
  WayOut wayOut(NodeConfig config) throws IOException;

  /**
   * Dials directly, by a proxy or by SSH, as a site's settings say. It is safe for many threads.
   */
  interface WayOut extends AutoCloseable {
    /** Opens a plain link, as {@link io.weft.spi.Dialer#dial} does. */
    Link dial(InetSocketAddress address, Deadline deadline) throws IOException;

    /** Ends a login that it has made. */
    @Override
    void close();
  }

  /**
   * What a valid site file or policy says, in lines for people to read.
   *
   * @param facts how the file was understood
   * @param warnings what is valid but probably not meant
   */
  record Report(List<String> facts, List<String> warnings) {}

  /** What is installed. */
  interface Inventory {
    /** Returns the components, sorted by name. */
    List<Installed> components();

    /** Returns one line for each bundle that offers nothing because something is wrong. */
    List<String> problems();
  }

  /** One component. */
  interface Installed {
    /** Returns what it declares. */
    Descriptor descriptor();

    /** Returns the symbolic name and version of the bundle that provides it. */
    String bundle();

    /** Returns why it cannot serve here, if so. */
    Optional<String> whyUnused();
  }
}
