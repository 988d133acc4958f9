package io.weft.it.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** The client's end of a call, which reads only when the test asks for a message. */
final class OpenCall extends ClientCall.Listener<byte[]> {
  final ClientCall<byte[], byte[]> call;
  final CompletableFuture<Metadata> headers = new CompletableFuture<>();
  final CompletableFuture<Metadata> trailers = new CompletableFuture<>();

  private final CompletableFuture<Status> status = new CompletableFuture<>();

  /** An empty element is the end. */
  private final BlockingQueue<Optional<byte[]>> messages = new LinkedBlockingQueue<>();

  OpenCall(Channel channel, MethodDescriptor<byte[], byte[]> method) {
    this(channel.newCall(method, CallOptions.DEFAULT), new Metadata());
  }

  OpenCall(ClientCall<byte[], byte[]> call, Metadata headers) {
    this.call = call;
    call.start(this, headers);
  }

  /** Sends these, and ends the requests. */
  OpenCall sendAll(byte[]... requests) {
    Arrays.stream(requests).forEach(call::sendMessage);
    call.halfClose();
    return this;
  }

  byte[] next() throws InterruptedException {
    call.request(1);
    return messages.take().orElseThrow(() -> status.join().asRuntimeException());
  }

  /** Checks that no message is left, and returns how the call ended. */
  Status end() throws InterruptedException {
    call.request(1);
    assertTrue(messages.take().isEmpty(), "there is a further message");
    return status.join();
  }

  void assertEnds(Status.Code code) throws InterruptedException {
    Status actual = end();
    assertEquals(code, actual.getCode(), actual::toString);
  }

  @Override
  public void onHeaders(Metadata received) {
    headers.complete(received);
  }

  @Override
  public void onMessage(byte[] message) {
    messages.add(Optional.of(message));
  }

  @Override
  public void onClose(Status outcome, Metadata received) {
    trailers.complete(received);
    status.complete(outcome);
    messages.add(Optional.empty());
  }
}
