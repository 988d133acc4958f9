package io.weft.it.grpc;

import io.grpc.BindableService;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.weft.grpc.GridPeer;
import io.weft.grpc.WeftGrpc;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Serves the {@link Methods}. */
final class TestService implements BindableService {
  final BlockingQueue<HeldCall> held = new LinkedBlockingQueue<>();

  @Override
  public ServerServiceDefinition bindService() {
    return ServerServiceDefinition.builder(Methods.SERVICE)
        .addMethod(Methods.ECHO, ServerCalls.asyncUnaryCall((in, out) -> answer(out, in)))
        .addMethod(Methods.WHO, ServerCalls.asyncUnaryCall((_, out) -> answer(out, who())))
        .addMethod(Methods.SPLIT, ServerCalls.asyncServerStreamingCall(TestService::split))
        .addMethod(Methods.JOIN, ServerCalls.asyncClientStreamingCall(TestService::join))
        .addMethod(Methods.CHAT, ServerCalls.asyncBidiStreamingCall(out -> out))
        .addMethod(Methods.HOLD, this::hold)
        .build();
  }

  private static byte[] who() {
    GridPeer caller = WeftGrpc.caller();
    return Methods.bytes(caller.name() + " " + caller.assembly());
  }

  private static void answer(StreamObserver<byte[]> out, byte[] message) {
    out.onNext(message);
    out.onCompleted();
  }

  private static void split(byte[] sentence, StreamObserver<byte[]> out) {
    for (String word : Methods.text(sentence).split(" ", -1)) {
      out.onNext(Methods.bytes(word));
    }
    out.onCompleted();
  }

  private static StreamObserver<byte[]> join(StreamObserver<byte[]> out) {
    var all = new ByteArrayOutputStream();
    return new StreamObserver<>() {
      @Override
      public void onNext(byte[] part) {
        all.writeBytes(part);
      }

      @Override
      public void onError(Throwable cancelled) {}

      @Override
      public void onCompleted() {
        answer(out, all.toByteArray());
      }
    };
  }

  private ServerCall.Listener<byte[]> hold(ServerCall<byte[], byte[]> call, Metadata headers) {
    var handle = new HeldCall(call, headers, Context.current());
    held.add(handle);
    return handle;
  }
}
