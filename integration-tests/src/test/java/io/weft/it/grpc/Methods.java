package io.weft.it.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Random;

/** The descriptors that a code generator would make, for messages that are plain bytes. */
final class Methods {
  static final String SERVICE = "test.Calls";

  private static final MethodDescriptor.Marshaller<byte[]> BYTES =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] message) {
          return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream stream) {
          try {
            return stream.readAllBytes();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  /** Answers with the request. */
  static final MethodDescriptor<byte[], byte[]> ECHO = method(MethodType.UNARY, "Echo");

  /** Answers with the caller's name and stack. */
  static final MethodDescriptor<byte[], byte[]> WHO = method(MethodType.UNARY, "Who");

  /** Answers with each word of the request. */
  static final MethodDescriptor<byte[], byte[]> SPLIT =
      method(MethodType.SERVER_STREAMING, "Split");

  /** Answers with all requests, end to end. */
  static final MethodDescriptor<byte[], byte[]> JOIN = method(MethodType.CLIENT_STREAMING, "Join");

  /** Answers each request with itself. */
  static final MethodDescriptor<byte[], byte[]> CHAT = method(MethodType.BIDI_STREAMING, "Chat");

  /** Is answered by the test, through a {@link HeldCall}. */
  static final MethodDescriptor<byte[], byte[]> HOLD = method(MethodType.BIDI_STREAMING, "Hold");

  private Methods() {}

  private static MethodDescriptor<byte[], byte[]> method(MethodType type, String name) {
    return MethodDescriptor.newBuilder(BYTES, BYTES)
        .setType(type)
        .setFullMethodName(SERVICE + "/" + name)
        .build();
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }

  static byte[] random(int seed, int length) {
    byte[] bytes = new byte[length];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }
}
