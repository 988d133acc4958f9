package io.weft.support.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.net.TcpSockets;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.junit.jupiter.api.Test;

class SocketLinkTest {
  @Test
  void aResetThatTheWriterSawFirstIsNoCleanEndForTheReader() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.far().close();
      assertTrue(TcpSockets.isReset(writeUntilItFails(pair.near())));

      assertThrows(
          IOException.class, () -> pair.near().read(ByteBuffer.allocate(1), Deadline.NONE));
    }
  }

  @Test
  void aResetThatTheReaderSeesIsRecognised() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.far().close();
      assertTrue(
          TcpSockets.isReset(
              assertThrows(
                  IOException.class,
                  () -> pair.near().read(ByteBuffer.allocate(1), Deadline.NONE))));
    }
  }

  @Test
  void aCleanEndStaysCleanAfterAWriteToTheClosedPeer() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.far().write(ByteBuffer.allocate(3), Deadline.NONE);
      pair.far().finish();
      pair.far().close(); // Until then it would discard what it is sent.
      assertFalse(TcpSockets.isReset(writeUntilItFails(pair.near())));

      pair.near().readFully(ByteBuffer.allocate(3), Deadline.NONE);
      assertEquals(-1, pair.near().read(ByteBuffer.allocate(1), Deadline.NONE));
    }
  }

  @Test
  void aReplyAfterAHalfCloseIsWholeWhereAnEndedSocketRefusesOptions() throws Exception {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.setOption(StandardSocketOptions.SO_RCVBUF, 2048);
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      SocketChannel replier = new MacSocketChannel(SocketChannel.open(server.getLocalAddress()));
      try (SocketChannel asker = server.accept()) {
        asker.shutdownOutput();
        assertEquals(-1, replier.read(ByteBuffer.allocate(1)));
        BlockingLink link = new BlockingLink(new SocketLink(replier), "the replier");
        int sent = link.tryWrite(ByteBuffer.allocate(20_000));
        link.queueEnd();
        link.close();

        assertEquals(sent, Channels.newInputStream(asker).readAllBytes().length);
      }
    }
  }

  /** The reader's small window holds the bytes in the writer's kernel, as a slow start does. */
  @Test
  void aFewBytesThatAreStillInTheKernelSurviveLateInput() throws Exception {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.setOption(StandardSocketOptions.SO_RCVBUF, 2048);
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      try (SocketLink writer = new SocketLink(SocketChannel.open(server.getLocalAddress()));
          SocketChannel reader = server.accept()) {
        int sent = writer.write(ByteBuffer.allocate(20_000));
        writer.closeWrite();
        assertFalse(writer.linger());

        reader.write(ByteBuffer.allocate(1));
        assertFalse(writer.linger());
        assertEquals(sent, Channels.newInputStream(reader).readAllBytes().length);

        reader.shutdownOutput();
        while (!writer.linger()) {
          Thread.sleep(10);
        }
      }
    }
  }

  private static IOException writeUntilItFails(BlockingLink link) {
    return assertThrows(
        IOException.class,
        () -> {
          for (int i = 0; i < 100_000; i++) {
            link.write(ByteBuffer.allocate(100), Deadline.NONE);
          }
        });
  }
}
