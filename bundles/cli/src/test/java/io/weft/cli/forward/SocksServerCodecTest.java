package io.weft.cli.forward;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.text.Text;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SocksServerCodecTest {
  private final ByteArrayOutputStream answers = new ByteArrayOutputStream();

  /** Returns a greeting that offers a password and no authentication, and a CONNECT. */
  static byte[] connect(String host, int port) {
    return ByteBuffer.allocate(11 + host.length())
        .put(new byte[] {5, 2, 2, 0, 5, 1, 0, 3, (byte) host.length()})
        .put(host.getBytes(ISO_8859_1))
        .putChar((char) port)
        .array();
  }

  private SocksServerCodec.Request read(ByteArrayInputStream input) throws IOException {
    answers.reset();
    SocksServerCodec.Request request =
        SocksServerCodec.read(
            count -> {
              if (input.available() < count) {
                throw new EOFException();
              }
              return input.readNBytes(count);
            },
            Channels.newChannel(answers)::write);
    if (request instanceof SocksServerCodec.Refused refused) {
      Channels.newChannel(answers).write(refused.answer());
    }
    return request;
  }

  private SocksServerCodec.Request read(byte[] bytes) throws IOException {
    return read(new ByteArrayInputStream(bytes));
  }

  @Provide
  Arbitrary<String> names() {
    Arbitrary<String> label =
        Arbitraries.strings().alpha().numeric().ofMinLength(1).ofMaxLength(63);
    return label.list().ofSize(2).map(labels -> String.join(".", labels));
  }

  @Property(seed = "1", tries = 300)
  void aNameInTheGridIsReadAndWhatFollowsIsLeft(
      @ForAll("names") String name,
      @ForAll @IntRange(max = 65_535) int port,
      @ForAll @Size(max = 20) byte[] payload)
      throws IOException {
    byte[] request = connect(name + ".weft", port);
    var input =
        new ByteArrayInputStream(
            ByteBuffer.allocate(request.length + payload.length).put(request).put(payload).array());
    ServiceTarget target = new ServiceTarget(name.toLowerCase(Locale.ROOT), Integer.toString(port));
    assertEquals(new SocksServerCodec.Connect(target), read(input));
    assertEquals(payload.length, input.available());
  }

  @Property(seed = "2", tries = 300)
  void aRequestThatIsCutShortIsNeverServed(
      @ForAll("names") String name, @ForAll @IntRange(max = 200) int cut) {
    byte[] request = connect(name + ".weft", 80);
    assertThrows(EOFException.class, () -> read(Arrays.copyOf(request, cut % request.length)));
  }

  @Property(seed = "3", tries = 3000)
  void aDamagedRequestLeadsIntoTheGridOrNowhere(
      @ForAll @Size(min = 2, max = 8) byte[] damage, @ForAll @Size(max = 300) byte[] junk)
      throws IOException {
    byte[] request = connect("web.lyon.weft", 80);
    for (int i = 0; i + 1 < damage.length; i += 2) {
      request[Math.floorMod(damage[i], request.length)] = damage[i + 1];
    }
    byte[] bytes = ByteBuffer.allocate(request.length + junk.length).put(request).put(junk).array();
    try {
      switch (read(bytes)) {
        case SocksServerCodec.Connect(ServiceTarget target) ->
            assertTrue(
                new String(bytes, ISO_8859_1)
                    .toLowerCase(Locale.ROOT)
                    .contains(target.node() + ".weft"));
        case SocksServerCodec.Refused(_, String reason) ->
            assertEquals(Text.printable(reason), reason);
      }
    } catch (EOFException waitsForMore) {
      assertTrue(answers.size() <= 2);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "example.test, 2",
    "localhost, 2",
    "web.lyon, 2",
    "web.weft, 2",
    "a.web.lyon.weft, 2",
    "web.lyon.weft.example.test, 2",
    "127.0.0.1, 2",
    "'', 2",
    "w*b.lyon.weft, 4"
  })
  void otherHostsAreRefused(String host, int code) throws IOException {
    assertInstanceOf(SocksServerCodec.Refused.class, read(connect(host, 80)));
    assertEquals(code, answers.toByteArray()[3]);
  }

  @ParameterizedTest
  @CsvSource({
    "an IPv4 address, 050100 050100017f0000010050, 0500 05080001000000000000",
    "an IPv6 address, 050100 05010004000000000000000000000000000000010050, 0500 05080001000000000000",
    "an unknown type, 050100 05010009, 0500 05080001000000000000",
    "BIND, 050100 0502000301610050, 0500 05070001000000000000",
    "UDP, 050100 05030001000000000000, 0500 05070001000000000000",
    "a password only, 050102, 05ff",
    "no method, 0500, 05ff",
    "SOCKS4, 040100507f00000100, ''"
  })
  void otherRequestsGetTheirReply(String what, String request, String reply) throws IOException {
    HexFormat hex = HexFormat.of();
    assertInstanceOf(
        SocksServerCodec.Refused.class, read(hex.parseHex(request.replace(" ", ""))), what);
    assertEquals(reply.replace(" ", ""), hex.formatHex(answers.toByteArray()), what);
  }
}
