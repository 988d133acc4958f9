package io.weft.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.weft.support.dial.DialProbe;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import io.weft.trust.Credential;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;

/**
 * The messages that are made of fields. An input is a type and then fields, each of them {@link
 * #FIELD}, a tag and the value. So the fuzzer can resize a value, and need not mend its length.
 */
final class MessageParsers {
  private static final char FIELD = 0xfe;

  /** Eight bytes, so that it passes for a number, a text and a node's name alike. */
  private static final String ANYTHING = "abc.lyon";

  private MessageParsers() {}

  static List<Parser> all() {
    return List.of(
        decoder("signal", "runtime.signal.Signal", seed(1, "3lz4:a=1/tls/tcp")),
        decoder("envelope", "runtime.control.HandshakeMessage", seed(1)),
        greeting(),
        new Parser("dial", new byte[48], DialProbe::read),
        decoder("bootstrap", "bootstrap.BootstrapCodec", seed(99)),
        decoder("federation", "rendezvous.federation.ServerMessageCodec", seed(200)),
        decoder("offer", "support.dial.AddressOffer", "\1\u00fe\1\177\0\0\1\u00fe\00280"),
        decoder("agent", "cli.agent.AgentProbe", "\2" + FIELD + "\1A=b"),
        decoder("transfer", "cli.transfer.TransferMessage", seed(1)),
        decoder("exec", "cli.exec.ExecRequest", seed(1, "3A=b").replace("\u00fe\3" + ANYTHING, "")),
        decoder("job", "mpi.job.JobMessage", seed(5, "0\0\0\0\0\0\0\0\1", "1\0\0\0\0\0\0\0\1")),
        decoder(
            "run-job", "cli.job.PartMessage", seed(1, "0\0\0\0\0\0\0\0\1", "3\0\0\0\0\0\0\0\1")),
        decoder(
            "rdma",
            "component.rdma.QueuePairAddress",
            seed(1, "4" + ANYTHING + ANYTHING, "6\0\0\0\0\0\0\0\1")),
        decoder("ofi", "component.ofi.OfiAddress", seed(1, "5\0\0\0\0\0\0\0\1")));
  }

  /** Starts behind the check of the signature, which any holder of a ticket can pass. */
  private static Parser greeting() {
    Hidden.Call read =
        Hidden.method("runtime.control.KeyExchange", "read", Fields.class, Credential.class);
    String key = "0*0\5\6\3+en\3!\0" + ANYTHING.repeat(4);
    String position = new String(message(Parser.bytes("\1" + FIELD + "\1\177\0\0\1")), ISO_8859_1);
    return new Parser(
        "greeting",
        Parser.bytes(seed(2, "4" + key, (char) ('0' + 20) + position)),
        input -> {
          try {
            read.with(Fields.parse(message(input)), null);
          } catch (GeneralSecurityException refusal) {
            throw new IOException(refusal);
          }
        });
  }

  /** Returns a message with every tag. Each of {@code first} is a digit, its tag, and a value. */
  private static String seed(int type, String... first) {
    StringBuilder seed = new StringBuilder().append((char) type);
    for (String field : first) {
      seed.append(FIELD).append((char) (field.charAt(0) - '0')).append(field.substring(1));
    }
    for (char tag = 1; tag <= 40; tag++) {
      seed.append(FIELD).append(tag).append(ANYTHING);
    }
    return seed.toString();
  }

  private static Parser decoder(String name, String type, String seed) {
    Hidden.Call decode = Hidden.method(type, "decode", byte[].class);
    return new Parser(name, Parser.bytes(seed), input -> decode.with(message(input)));
  }

  static byte[] message(byte[] input) {
    String[] parts = new String(input, ISO_8859_1).split(String.valueOf(FIELD), -1);
    FieldWriter out = new FieldWriter(parts[0].isEmpty() ? FIELD : parts[0].charAt(0));
    for (int i = 1; i < parts.length; i++) {
      if (!parts[i].isEmpty()) {
        out.bytes(parts[i].charAt(0), Parser.bytes(parts[i].substring(1)));
      }
    }
    return out.toBytes();
  }
}
