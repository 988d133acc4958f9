package io.weft.runtime.signal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Assembly;
import io.weft.support.wire.FieldWriter;
import java.net.ProtocolException;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class SignalTest {
  @Property(seed = "1", tries = 200)
  void aProposalCarriesTheDriversFirstMessage(@ForAll long id, @ForAll byte[] body)
      throws Exception {
    Signal.LayerMessage first = new Signal.LayerMessage(id, true, "/0.0", body);
    byte[] sent =
        new Signal.Propose(
                id, "files", "resume/lz4/shm", 1, id, "/0.0", List.of("1", "2"), first, 4711)
            .encode();

    Signal.Propose read = assertInstanceOf(Signal.Propose.class, Signal.decode(sent));
    assertArrayEquals(body, read.first().body());
    assertArrayEquals(sent, read.encode());
  }

  @Property(seed = "1", tries = 100)
  void aListOfServicesKeepsItsFields(
      @ForAll long id,
      @ForAll List<@CharRange(from = 'a', to = 'z') String> names,
      @ForAll boolean more)
      throws Exception {
    for (Signal sent :
        List.of(new Signal.ListServices(id, "files"), new Signal.Services(id, names, more))) {
      assertEquals(sent, Signal.decode(sent.encode()));
    }
  }

  @Test
  void aRefusalKeepsItsAlternativesAndLosesItsControlCharacters() throws Exception {
    List<Assembly> wanted = List.of(Assembly.parse("tls/tcp"));
    Signal sent =
        new Signal.Abort(
            7, false, new SetupException(SetupException.Kind.DENIED, "no\n\u001b", wanted));

    SetupException read =
        assertInstanceOf(Signal.Abort.class, Signal.decode(sent.encode())).reason();
    assertEquals(SetupException.Kind.DENIED, read.kind);
    assertEquals("no??", read.reason());
    assertEquals(wanted, read.alternatives);
  }

  @Property(seed = "1", tries = 100)
  void acknowledgementsAndTheirRequestsKeepTheirFields(
      @ForAll long id,
      @ForAll boolean fromInitiator,
      @ForAll long bytes,
      @ForAll Signal.Ack.State state)
      throws Exception {
    for (Signal sent :
        List.of(
            new Signal.Closing(id, fromInitiator, bytes),
            new Signal.Ack(id, fromInitiator, bytes, state))) {
      assertEquals(sent, Signal.decode(sent.encode()));
    }
  }

  @Test
  void aLaterVersionsSignalAsksNothing() throws Exception {
    assertEquals(new Signal.Pong(), Signal.decode(new FieldWriter(99).text(1, "new").toBytes()));
  }

  @Property(seed = "1", tries = 2000)
  void anyFieldsAreASignalOrAProtocolError(
      @ForAll @IntRange(max = 8) int type,
      @ForAll @Size(max = 12) List<@IntRange(max = 9) Integer> tags,
      @ForAll long seed)
      throws Exception {
    Random random = new Random(seed);
    FieldWriter out = new FieldWriter(type);
    for (int tag : tags) {
      byte[] value = new byte[random.nextBoolean() ? 8 : random.nextInt(12)];
      random.nextBytes(value);
      out.bytes(tag, value);
    }
    Signal signal;
    try {
      signal = Signal.decode(out.toBytes());
    } catch (ProtocolException refused) {
      assertTrue(refused.getMessage().contains("type " + type));
      return;
    }
    assertEquals(signal.getClass(), Signal.decode(signal.encode()).getClass());
  }
}
