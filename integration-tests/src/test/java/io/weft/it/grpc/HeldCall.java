package io.weft.it.grpc;

import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;

/** The server's end of a call, which does nothing until the test says so. */
final class HeldCall extends ServerCall.Listener<byte[]> {
  final ServerCall<byte[], byte[]> call;
  final Metadata headers;
  final Context context;
  final BlockingQueue<byte[]> messages = new LinkedBlockingQueue<>();
  final CountDownLatch cancelled = new CountDownLatch(1);

  HeldCall(ServerCall<byte[], byte[]> call, Metadata headers, Context context) {
    this.call = call;
    this.headers = headers;
    this.context = context;
  }

  @Override
  public void onMessage(byte[] message) {
    messages.add(message);
  }

  @Override
  public void onCancel() {
    cancelled.countDown();
  }
}
