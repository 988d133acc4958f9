package io.weft.cli.vnet;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.List;

/** Reads the requests of the shim, and the messages between two agents of {@code weft run}. */
public final class VnetProbe {
  private VnetProbe() {}

  /** Returns a connect, and the request that continues it. */
  public static byte[] shimSeed() {
    ByteBuffer seed = ByteBuffer.allocate(50).put(new byte[] {2, 1, 3});
    seed.position(23).put("a-b".getBytes(US_ASCII)).put(VirtualNetwork.REQUEST).put((byte) 3);
    return seed.array();
  }

  public static void readShim(byte[] input) throws IOException {
    ReadableByteChannel in = Channels.newChannel(new ByteArrayInputStream(input));
    ShimRequest request = ShimRequest.readFirst(in);
    assertTrue(request.inode() >= 0 && request.name().length() < 256);
    if (request.operation() == ShimRequest.Operation.CONNECT) {
      ShimRequest.readSource(in).toSocketAddress();
    }
  }

  public static byte[] directSeed() {
    return new DirectMessage.Hello("job", List.of(TcpEndpoint.NONE)).encode();
  }

  public static void readDirect(byte[] input) throws IOException {
    byte[] again = DirectMessage.decode(input).encode();
    assertArrayEquals(again, DirectMessage.decode(again).encode());
  }
}
