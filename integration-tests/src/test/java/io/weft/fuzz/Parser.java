package io.weft.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;

/**
 * One way into the code that reads bytes.
 *
 * @param seed an input that it accepts, from which the fuzzer starts
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Parser(String name, byte[] seed, Reader reader) {
  /** Refuses bad input with an {@link IOException}. Anything else that it throws is a bug. */
  @FunctionalInterface
  public interface Reader {
    void read(byte[] input) throws Exception;
  }

  /** Does the same for text, which it may also refuse as an illegal argument. */
  @FunctionalInterface
  interface TextReader {
    void read(String input) throws Exception;
  }

  static Parser ofText(String name, String seed, TextReader reader) {
    return new Parser(
        name,
        seed.getBytes(UTF_8),
        input -> {
          try {
            reader.read(new String(input, UTF_8));
          } catch (IllegalArgumentException refusal) {
            throw new IOException(refusal);
          }
        });
  }

  /** Makes bytes of text in which each character stands for one. */
  static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }
}
