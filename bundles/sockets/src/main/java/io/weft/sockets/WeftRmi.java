package io.weft.sockets;

import io.weft.Node;
import io.weft.internal.serial.GadgetFilter;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.rmi.server.RMISocketFactory;

/** Puts this JVM's RMI on the grid, as {@code weft java --rmi} does. */
public final class WeftRmi {
  private WeftRmi() {}

  /**
   * Exports registries and objects on {@code node} from now on, and has stubs carry its name. Call
   * it once, before any use of RMI. Objects with socket factories of their own are not affected.
   *
   * <p>A node that RMI has called may call back. Each {@code ObjectInputStream} of this JVM for
   * which the program sets no filter rejects known gadget classes and very deep nesting.
   *
   * @throws java.net.SocketException if this JVM already has an RMI socket factory
   */
  public static void install(Node node) throws IOException {
    RMISocketFactory.setSocketFactory(new GridRmiSocketFactory(node));
    System.setProperty("java.rmi.server.hostname", GridNames.host(node));
    installFilter();
  }

  /** A filter factory leaves the program free to set the JVM's filter later. */
  private static void installFilter() {
    try {
      ObjectInputFilter.Config.setSerialFilterFactory(
          (_, own) -> own != null ? own : GadgetFilter.INSTANCE);
    } catch (IllegalStateException fixed) {
      // The program has a factory of its own, or has deserialized something already.
      Module factory = ObjectInputFilter.Config.getSerialFilterFactory().getClass().getModule();
      if (factory.equals(Object.class.getModule())
          && ObjectInputFilter.Config.getSerialFilter() == null) {
        ObjectInputFilter.Config.setSerialFilter(GadgetFilter.INSTANCE);
      }
    }
  }
}
