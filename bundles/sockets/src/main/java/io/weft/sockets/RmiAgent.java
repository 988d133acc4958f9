package io.weft.sockets;

import io.weft.ConfigException;
import io.weft.support.ProcessNode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The Java agent of {@code weft java --rmi}. It joins first, since stubs need the node's name. */
public final class RmiAgent {
  private RmiAgent() {}

  /** Joins, or exits as a command does. An exception from here would abort the JVM. */
  public static void premain(@Nullable String arguments) {
    try {
      WeftRmi.install(ProcessNode.get());
    } catch (IOException e) {
      System.err.println("weft: " + e.getMessage());
      System.exit(e instanceof ConfigException ? 2 : 1);
    }
  }
}
