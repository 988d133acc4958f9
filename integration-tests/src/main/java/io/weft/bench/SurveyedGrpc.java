package io.weft.bench;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.weft.Node;
import io.weft.grpc.WeftGrpc;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Blocking gRPC calls with gRPC's default executors, and a channel for each caller. */
final class SurveyedGrpc implements SurveyedInterface, MethodDescriptor.Marshaller<byte[]> {
  private final MethodDescriptor<byte[], byte[]> echo =
      MethodDescriptor.newBuilder(this, this)
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("Bench/Echo")
          .build();

  private final @Nullable Node node;

  /** Uses grpc-netty on loopback if there is no node. */
  SurveyedGrpc(@Nullable Node node) {
    this.node = node;
  }

  private static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  @Override
  public String serve() throws IOException {
    var service =
        ServerServiceDefinition.builder("Bench")
            .addMethod(echo, ServerCalls.asyncUnaryCall(GrpcWorker::echo));
    NettyServerBuilder builder =
        node == null ? NettyServerBuilder.forAddress(loopback(0)) : WeftGrpc.server(node, "bench");
    Server server = builder.addService(service.build()).build().start();
    return node == null ? Integer.toString(server.getPort()) : node.name();
  }

  @Override
  public Caller connect(String address, Load load) {
    NettyChannelBuilder builder =
        node == null
            ? NettyChannelBuilder.forAddress(loopback(Integer.parseInt(address))).usePlaintext()
            : WeftGrpc.channel(node, "weft:///" + address + "/bench");
    ManagedChannel channel = builder.build();
    return new Caller() {
      @Override
      public byte[] call(byte[] message) {
        return ClientCalls.blockingUnaryCall(channel, echo, CallOptions.DEFAULT, message);
      }

      @Override
      public void close() {
        channel.shutdown();
      }
    };
  }

  @Override
  public InputStream stream(byte[] message) {
    return new ByteArrayInputStream(message);
  }

  @Override
  public byte[] parse(InputStream stream) {
    try {
      byte[] message = new byte[stream.available()];
      stream.readNBytes(message, 0, message.length);
      return message;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
