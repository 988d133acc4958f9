package io.weft.bench;

import java.io.Closeable;
import java.io.IOException;

/** One of the Java interfaces of {@link SurveyRows}, on Weft or on its peer's transport. */
interface SurveyedInterface {
  /**
   * One load.
   *
   * @param callers how many threads call at once, each on a connection of its own if the interface
   *     lets it choose
   * @param virtual whether they, and the threads that a server of sockets starts, are virtual
   * @param answered whether each message is echoed before the next is sent
   */
  record Load(int bytes, int callers, boolean virtual, boolean answered) {
    String describe() {
      return (bytes < 1024 ? bytes + " B" : bytes / 1024 + " KiB")
          + (answered ? "" : " one way")
          + (callers > 1 ? ", " + callers + (virtual ? " virtual threads" : " threads") : "")
          + (callers == 1 && virtual ? ", a virtual thread" : "");
    }
  }

  /** One thread's way to the server. */
  interface Caller extends Closeable {
    /** Sends a message, and returns its echo, or the message if the load is not answered. */
    byte[] call(byte[] message) throws Exception;

    @Override
    default void close() throws IOException {}
  }

  /** Starts to serve in the background, and returns the address. */
  String serve() throws Exception;

  Caller connect(String address, Load load) throws Exception;
}
