package io.weft.cli.vnet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.VirtualAddresses;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;

class DirectMessageTest {
  @Property(seed = "1", tries = 100)
  void aMessageKeepsItsFieldsAndIsRefusedIfCutShort(
      @ForAll int address, @ForAll char port, @ForAll @AlphaChars String job)
      throws ProtocolException {
    TcpEndpoint endpoint = new TcpEndpoint(VirtualAddresses.fromInt(address), port);
    for (DirectMessage sent :
        List.of(
            new DirectMessage.Hello(job, List.of(endpoint, TcpEndpoint.NONE)),
            new DirectMessage.Probed(),
            new DirectMessage.Request(endpoint, port),
            new DirectMessage.Answer(Optional.of(endpoint)),
            new DirectMessage.Answer(Optional.empty()))) {
      byte[] bytes = sent.encode();
      assertEquals(sent, DirectMessage.decode(bytes));
      assertThrows(
          ProtocolException.class,
          () -> DirectMessage.decode(Arrays.copyOf(bytes, bytes.length - 1)));
    }
  }
}
