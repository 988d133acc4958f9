package io.weft.rendezvous.federation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.Bytes;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.rendezvous.federation.ServerMessage.CallBack;
import io.weft.rendezvous.federation.ServerMessage.CallFailed;
import io.weft.rendezvous.federation.ServerMessage.CalledBack;
import io.weft.rendezvous.federation.ServerMessage.Hello;
import io.weft.rendezvous.federation.ServerMessage.KeepAlive;
import io.weft.rendezvous.federation.ServerMessage.NodeMessage;
import io.weft.rendezvous.federation.ServerMessage.Probe;
import io.weft.rendezvous.federation.ServerMessage.ProbeResult;
import io.weft.rendezvous.federation.ServerMessage.RelayHop;
import io.weft.rendezvous.federation.ServerMessage.Resend;
import io.weft.rendezvous.federation.ServerMessage.TableUpdate;
import io.weft.rendezvous.federation.ServerMessage.Unknown;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ServerMessageCodecTest {
  private static final NodeName NAME = NodeName.parse("a.lyon");

  private static final Bytes SOME = bytes(9);
  private static final Registration HOLDER =
      new Registration(
          new Entry(
              NAME, 5, "[::1]:6", Instant.ofEpochMilli(7), AddressBook.candidate(NAME, 0), ""),
          8,
          new RegistrationProof(List.of(bytes(1), bytes(2)), "*", bytes(3)),
          RowValue.State.DEPARTED,
          Instant.ofEpochMilli(10),
          null);
  private static final List<ServerMessage> SAMPLES =
      List.of(
          new Hello(-1, Map.of(2L, 3L)),
          new KeepAlive(),
          new TableUpdate(
              1,
              new ServerIdentity(
                  bytes(1), bytes(2), 3, List.of(bytes(4)), bytes(5), bytes(6), null),
              2,
              List.of(
                  new TableRow(0, 3, new RowValue.Neighbours(Set.of(9L)), SOME),
                  new TableRow(
                      1,
                      3,
                      new RowValue.Rulings(Map.of(AddressBook.candidate(NAME, 0), NAME)),
                      SOME),
                  new TableRow(2, 4, HOLDER, SOME))),
          new Resend(1, 2),
          new Probe(1, 2, 3, 4, 5, HOLDER),
          new ProbeResult(1, 2, 3, true),
          new CallBack(1),
          new CalledBack(1),
          new CallFailed(1, "no"),
          new ServerMessage.StatusRequest(1, 2, 3),
          new ServerMessage.ServerStatus(1, 2, 3, "lyon", "[::1]:4"),
          new Unknown(200));

  private static Bytes bytes(int count) {
    return new Bytes(new byte[count]);
  }

  @Test
  void whatIsWrittenIsReadBack() throws IOException {
    for (ServerMessage message : SAMPLES) {
      assertEquals(message, ServerMessageCodec.decode(message.encode()));
    }
  }

  @Property(tries = 3000, seed = "5")
  void damageGivesAMessageOrAProtocolError(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    List<ServerMessage> all = new ArrayList<>(SAMPLES);
    all.addAll(List.of(new NodeMessage(NAME, 1, new byte[9]), new RelayHop(NAME, 1, new byte[32])));
    all.add(new ServerMessage.NodeReport(1, 2, 3, NAME, 4, new byte[9]));
    byte[] bytes = all.get(random.nextInt(all.size())).encode();
    bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
    try {
      ServerMessage read =
          ServerMessageCodec.decode(
              Arrays.copyOf(
                  bytes, random.nextBoolean() ? bytes.length : 1 + random.nextInt(bytes.length)));
      assertEquals(read.getClass(), ServerMessageCodec.decode(read.encode()).getClass());
    } catch (ProtocolException refused) {
      assertNotNull(refused.getMessage());
    }
  }
}
