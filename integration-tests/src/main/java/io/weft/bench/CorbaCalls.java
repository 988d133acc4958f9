package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.Weft;
import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import io.weft.corba.GridTransport;
import io.weft.support.ProcessNode;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.omg.CORBA.ORB;
import org.omg.CORBA.portable.ApplicationException;
import org.omg.CORBA.portable.InputStream;
import org.omg.CORBA.portable.InvokeHandler;
import org.omg.CORBA.portable.ObjectImpl;
import org.omg.CORBA.portable.OutputStream;
import org.omg.CORBA.portable.RemarshalException;
import org.omg.CORBA.portable.ResponseHandler;
import org.omg.PortableServer.POA;
import org.omg.PortableServer.POAHelper;
import org.omg.PortableServer.Servant;

/**
 * The mean time of a CORBA call with a number each way, between two JacORB processes. The server
 * prints its reference, and the client the µs. Both do what a generated stub and skeleton do.
 */
final class CorbaCalls extends Servant implements InvokeHandler {
  private static final String STOCK = "JacORB on loopback TCP";
  private static final String SHM = "shm";
  private static final Duration WARM_UP = Duration.ofSeconds(5);
  private static final Duration MEASURED = Duration.ofSeconds(1);
  private static final Duration QUICK = Duration.ofMillis(20);

  private CorbaCalls() {}

  static Row row() {
    return new Row(
        "corba",
        Integer.MAX_VALUE,
        List.of(probe(SHM), probe(STOCK)),
        List.of(new Target("CORBA call over `shm`", "µs", SHM, STOCK, AT_MOST, 1)));
  }

  private static Probe probe(String transport) {
    return stage -> {
      try (ChildProcess server = start(stage, transport, Worker.SERVE);
          ChildProcess client = start(stage, transport, server.firstLine())) {
        return Map.of(transport, Double.valueOf(client.finish()));
      }
    };
  }

  private static ChildProcess start(BenchEnvironment stage, String transport, String address)
      throws IOException {
    List<String> command = stage.javaRunning(CorbaCalls.class);
    command.addAll(List.of(transport, String.valueOf(stage.quick()), address));
    return stage.start(command);
  }

  /** Takes the transport, whether to be quick, and the reference or {@link Worker#SERVE}. */
  public static void main(String[] args) throws Exception {
    Properties properties = new Properties();
    if (args[0].equals(STOCK)) {
      properties.setProperty("OAIAddr", "127.0.0.1");
    } else {
      properties.setProperty(GridTransport.PROPERTY, GridTransport.class.getName());
      ProcessNode.set(Weft.builder().assembly(args[0]).join());
    }
    ORB orb = ORB.init(new String[0], properties);
    if (args[2].equals(Worker.SERVE)) {
      POA root = POAHelper.narrow(orb.resolve_initial_references("RootPOA"));
      root.the_POAManager().activate();
      System.out.println(orb.object_to_string(root.servant_to_reference(new CorbaCalls())));
      orb.run();
    } else {
      boolean quick = Boolean.parseBoolean(args[1]);
      ObjectImpl server = (ObjectImpl) orb.string_to_object(args[2]);
      callFor(server, quick ? QUICK : WARM_UP);
      System.out.println(callFor(server, quick ? QUICK : MEASURED));
      orb.destroy();
    }
  }

  private static double callFor(ObjectImpl server, Duration time)
      throws ApplicationException, RemarshalException {
    long start = System.nanoTime();
    long calls = 0;
    do {
      OutputStream request = server._request("next", true);
      request.write_longlong(calls);
      InputStream reply = server._invoke(request);
      if (reply.read_longlong() != ++calls) {
        throw new IllegalStateException("a wrong answer to call " + calls);
      }
      server._releaseReply(reply);
    } while (System.nanoTime() - start < time.toNanos());
    return (System.nanoTime() - start) / 1e3 / calls;
  }

  @Override
  public String[] _all_interfaces(POA poa, byte[] id) {
    return new String[] {"IDL:Counter:1.0"};
  }

  @Override
  public OutputStream _invoke(String operation, InputStream request, ResponseHandler handler) {
    long number = request.read_longlong();
    OutputStream reply = handler.createReply();
    reply.write_longlong(number + 1);
    return reply;
  }
}
