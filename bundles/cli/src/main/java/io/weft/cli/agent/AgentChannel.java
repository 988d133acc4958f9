package io.weft.cli.agent;

import io.weft.internal.framing.FrameReader;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;

/** Messages on a connection to an agent's socket. Any thread may send, and one may receive. */
final class AgentChannel implements Closeable {
  /** How long either end may take over what needs no network. */
  static final Duration LOCAL_TIMEOUT = Duration.ofSeconds(10);

  private final BlockingLink link;
  private final FrameReader reader;

  /** Takes over a socket whose first byte has been sent or read. */
  AgentChannel(SocketChannel socket) throws IOException {
    link = new BlockingLink(new SocketLink(socket), "the agent's socket");
    reader = new FrameReader(link);
  }

  /** Connects to the agent in that folder. */
  static AgentChannel dial(Path folder, int firstByte) throws IOException {
    return new AgentChannel(AgentSocket.dial(folder, new byte[] {(byte) firstByte}));
  }

  void send(FieldWriter message) throws IOException {
    link.write(FrameReader.frame(message.toBytes()), Deadline.NONE);
  }

  /** Sends a message whose loss the receiving thread will notice, as the end of the stream. */
  void sendQuietly(FieldWriter message) {
    try {
      send(message);
    } catch (IOException otherEndIsGone) {
      // What it sent before it left may still have to be read.
    }
  }

  /** Waits for a message without limit. */
  Fields receive() throws IOException {
    return Fields.parse(reader.read(Deadline.NONE));
  }

  /** Waits for a message that the other end sends at once. */
  Fields receiveSoon() throws IOException {
    try {
      return Fields.parse(reader.read(Deadline.after(LOCAL_TIMEOUT)));
    } catch (SocketTimeoutException e) {
      throw new SocketTimeoutException(
          "no answer on the agent's socket in " + LOCAL_TIMEOUT.toSeconds() + " s");
    }
  }

  @Override
  public void close() {
    link.close();
  }
}
