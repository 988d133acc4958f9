import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.weft.grpc.GridPeer;
import io.weft.grpc.WeftGrpc;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/**
 * With no argument, serves greetings. With a node's name, sends each line of standard input there.
 * The method is described by hand, so that this needs no protoc; generated stubs work alike.
 */
public final class Greeter {
  private static final MethodDescriptor<String, String> GREET =
      MethodDescriptor.newBuilder(new Utf8(), new Utf8())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("example.Greeter/Greet")
          .build();

  public static void main(String[] args) throws Exception {
    if (args.length == 0) {
      serve();
    } else {
      call(args[0]);
    }
  }

  private static void serve() throws IOException, InterruptedException {
    var service =
        ServerServiceDefinition.builder("example.Greeter")
            .addMethod(GREET, ServerCalls.asyncUnaryCall(Greeter::greet))
            .build();
    WeftGrpc.server("greeter").addService(service).build().start().awaitTermination();
  }

  private static void greet(String words, StreamObserver<String> answer) {
    GridPeer caller = WeftGrpc.caller();
    answer.onNext(words + " to you, " + caller.name() + ", over " + caller.assembly());
    answer.onCompleted();
  }

  private static void call(String node) {
    ManagedChannel channel = WeftGrpc.channel("weft:///" + node + "/greeter").build();
    for (String line; (line = IO.readln()) != null; ) {
      IO.println(ClientCalls.blockingUnaryCall(channel, GREET, CallOptions.DEFAULT, line));
    }
    channel.shutdown();
  }

  private static final class Utf8 implements MethodDescriptor.Marshaller<String> {
    @Override
    public InputStream stream(String text) {
      return new ByteArrayInputStream(text.getBytes(UTF_8));
    }

    @Override
    public String parse(InputStream bytes) {
      try {
        return new String(bytes.readAllBytes(), UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
