package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.Bytes;
import io.weft.rendezvous.Fact.Holder;
import io.weft.rendezvous.PeerMessage.Beat;
import io.weft.rendezvous.PeerMessage.CallBack;
import io.weft.rendezvous.PeerMessage.CallFailed;
import io.weft.rendezvous.PeerMessage.CalledBack;
import io.weft.rendezvous.PeerMessage.Hello;
import io.weft.rendezvous.PeerMessage.Leg;
import io.weft.rendezvous.PeerMessage.Mail;
import io.weft.rendezvous.PeerMessage.News;
import io.weft.rendezvous.PeerMessage.Other;
import io.weft.rendezvous.PeerMessage.Probe;
import io.weft.rendezvous.PeerMessage.Rewind;
import io.weft.rendezvous.PeerMessage.Verdict;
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

class PeerCodecTest {
  private static final NodeName NAME = NodeName.parse("a.lyon");

  private static final Bytes SOME = bytes(9);
  private static final Holder HOLDER =
      new Holder(
          new Entry(NAME, 5, "[::1]:6", Instant.ofEpochMilli(7)),
          8,
          new Claim(List.of(bytes(1), bytes(2)), "*", bytes(3)),
          Fact.State.DEPARTED,
          Instant.ofEpochMilli(10),
          null);
  private static final List<PeerMessage> SAMPLES =
      List.of(
          new Hello(-1, Map.of(2L, 3L)),
          new Beat(),
          new News(
              1,
              new ServerIdentity(
                  bytes(1), bytes(2), 3, List.of(bytes(4)), bytes(5), bytes(6), null),
              2,
              List.of(
                  new TableRow(0, 3, new Fact.Neighbours(Set.of(9L)), SOME),
                  new TableRow(1, 4, HOLDER, SOME))),
          new Rewind(1, 2),
          new Probe(1, 2, 3, 4, 5, HOLDER),
          new Verdict(1, 2, 3, true),
          new CallBack(1),
          new CalledBack(1),
          new CallFailed(1, "no"),
          new PeerMessage.Inquiry(1, 2, 3),
          new PeerMessage.Portrait(1, 2, 3, "lyon", "[::1]:4"),
          new Other(200));

  private static Bytes bytes(int count) {
    return new Bytes(new byte[count]);
  }

  @Test
  void whatIsWrittenIsReadBack() throws IOException {
    for (PeerMessage message : SAMPLES) {
      assertEquals(message, PeerCodec.decode(message.encode()));
    }
  }

  @Property(tries = 3000, seed = "5")
  void damageGivesAMessageOrAProtocolError(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    List<PeerMessage> all = new ArrayList<>(SAMPLES);
    all.addAll(List.of(new Mail(NAME, 1, new byte[9]), new Leg(NAME, 1, new byte[32])));
    all.add(new PeerMessage.Account(1, 2, 3, NAME, 4, new byte[9]));
    byte[] bytes = all.get(random.nextInt(all.size())).encode();
    bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
    try {
      PeerMessage read =
          PeerCodec.decode(
              Arrays.copyOf(
                  bytes, random.nextBoolean() ? bytes.length : 1 + random.nextInt(bytes.length)));
      assertEquals(read.getClass(), PeerCodec.decode(read.encode()).getClass());
    } catch (ProtocolException refused) {
      assertNotNull(refused.getMessage());
    }
  }
}
