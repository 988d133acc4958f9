package io.weft.bench;

import io.grpc.CallOptions;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.weft.Node;
import io.weft.Weft;
import io.weft.grpc.WeftGrpc;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One end of {@link GrpcRows}, as a process. The server prints its address, and the client a figure
 * and its work on each line. Only the builders differ between Weft and the peer.
 */
final class GrpcWorker {
  static final String STOCK = "grpc-netty";
  static final String ASYNC = "asynchronous call";
  static final String BLOCKING = "blocking call";
  static final String STREAM = "stream";

  private static final byte[] SMALL = new byte[8];
  private static final byte[] LARGE = new byte[64 * 1024];
  private static final MethodDescriptor<byte[], byte[]> ECHO = method(MethodType.UNARY, "Echo");
  private static final MethodDescriptor<byte[], byte[]> FLOOD =
      method(MethodType.SERVER_STREAMING, "Flood");

  private final ManagedChannel channel;
  private final boolean quick;

  private GrpcWorker(ManagedChannel channel, boolean quick) {
    this.channel = channel;
    this.quick = quick;
  }

  public static void main(String[] args) throws Exception {
    String transport = args[0];
    if (args[2].equals(Worker.SERVE)) {
      serve(transport);
    } else {
      ManagedChannel channel = builder(transport, args[2]).directExecutor().build();
      new GrpcWorker(channel, Boolean.parseBoolean(args[1])).measure();
      channel.shutdownNow();
    }
  }

  private static NettyChannelBuilder builder(String transport, String address) {
    return transport.equals(STOCK)
        ? NettyChannelBuilder.forAddress(loopback(Integer.parseInt(address))).usePlaintext()
        : WeftGrpc.channel(join(transport), "weft:///" + address + "/bench");
  }

  /** Such a node has that stack or none. */
  private static Node join(String assembly) {
    try {
      return Weft.builder().assembly(assembly).join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  private static void serve(String transport) throws IOException, InterruptedException {
    Node node = transport.equals(STOCK) ? null : join(transport);
    NettyServerBuilder builder =
        node == null ? NettyServerBuilder.forAddress(loopback(0)) : WeftGrpc.server(node, "bench");
    var service =
        ServerServiceDefinition.builder("Bench")
            .addMethod(ECHO, ServerCalls.asyncUnaryCall(GrpcWorker::echo))
            .addMethod(FLOOD, ServerCalls.asyncServerStreamingCall((_, out) -> flood(out)));
    Server server = builder.directExecutor().addService(service.build()).build().start();
    System.out.println(node == null ? Integer.toString(server.getPort()) : node.name());
    server.awaitTermination(3, TimeUnit.MINUTES);
  }

  static void echo(byte[] request, StreamObserver<byte[]> out) {
    out.onNext(request);
    out.onCompleted();
  }

  private static void flood(StreamObserver<byte[]> observer) {
    var out = (ServerCallStreamObserver<byte[]>) observer;
    out.setOnCancelHandler(() -> {});
    out.setOnReadyHandler(
        () -> {
          while (out.isReady()) {
            out.onNext(LARGE);
          }
        });
  }

  private void measure() throws Exception {
    // The compilers have much to do, and share two cores with both ends.
    chain(time(15_000));
    System.out.println(chain(time(1000)) + " " + ASYNC);
    block(time(4000));
    System.out.println(block(time(1000)) + " " + BLOCKING);
    System.out.println(stream(time(5000), time(1000)) + " " + STREAM);
  }

  /** Returns the mean µs of calls that each start when the last one has ended. */
  private double chain(Duration time) throws Exception {
    var micros = new CompletableFuture<Double>();
    long start = System.nanoTime();
    new Sink(micros) {
      private long calls;

      @Override
      public void onCompleted() {
        long nanos = System.nanoTime() - start;
        if (nanos < time.toNanos() || calls == 0) {
          calls++;
          ClientCalls.asyncUnaryCall(channel.newCall(ECHO, CallOptions.DEFAULT), SMALL, this);
        } else {
          micros.complete(nanos / 1e3 / calls);
        }
      }
    }.onCompleted();
    return micros.get();
  }

  private double block(Duration time) {
    long start = System.nanoTime();
    long calls = 0;
    long nanos;
    do {
      ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, SMALL);
      calls++;
      nanos = System.nanoTime() - start;
    } while (nanos < time.toNanos());
    return nanos / 1e3 / calls;
  }

  private double stream(Duration warmUp, Duration time) throws Exception {
    var failure = new CompletableFuture<Double>();
    var sink = new Sink(failure);
    ClientCalls.asyncServerStreamingCall(channel.newCall(FLOOD, CallOptions.DEFAULT), SMALL, sink);
    Thread.sleep(warmUp);
    long start = System.nanoTime();
    long before = sink.bytes.get();
    Thread.sleep(time);
    return failure.getNow((double) (sink.bytes.get() - before) / (System.nanoTime() - start));
  }

  private Duration time(long millis) {
    return Duration.ofMillis(quick ? 20 : millis);
  }

  private static MethodDescriptor<byte[], byte[]> method(MethodType type, String name) {
    return MethodDescriptor.newBuilder(new Bytes(), new Bytes())
        .setType(type)
        .setFullMethodName("Bench/" + name)
        .build();
  }

  private static class Sink implements StreamObserver<byte[]> {
    final AtomicLong bytes = new AtomicLong();
    private final CompletableFuture<?> outcome;

    Sink(CompletableFuture<?> outcome) {
      this.outcome = outcome;
    }

    @Override
    public void onNext(byte[] message) {
      bytes.addAndGet(message.length);
    }

    @Override
    public void onError(Throwable failure) {
      outcome.completeExceptionally(failure);
    }

    @Override
    public void onCompleted() {}
  }

  /** Copies a message once at each end, into an array that it keeps. */
  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    private byte[] received = new byte[0];

    @Override
    public InputStream stream(byte[] message) {
      return new Outgoing(message);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        if (received.length != stream.available()) {
          received = new byte[stream.available()];
        }
        stream.readNBytes(received, 0, received.length);
        return received;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static final class Outgoing extends ByteArrayInputStream
      implements KnownLength, Drainable {
    Outgoing(byte[] message) {
      super(message);
    }

    @Override
    public int drainTo(OutputStream target) throws IOException {
      target.write(buf);
      pos = count;
      return count;
    }
  }
}
