package io.weft.bench;

import io.weft.Node;
import io.weft.corba.GridTransport;
import io.weft.support.ProcessNode;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.omg.CORBA.ORB;
import org.omg.CORBA.UserException;
import org.omg.CORBA.portable.InputStream;
import org.omg.CORBA.portable.InvokeHandler;
import org.omg.CORBA.portable.ObjectImpl;
import org.omg.CORBA.portable.OutputStream;
import org.omg.CORBA.portable.ResponseHandler;
import org.omg.PortableServer.POA;
import org.omg.PortableServer.POAHelper;
import org.omg.PortableServer.Servant;

/** CORBA calls with a sequence of octets each way. JacORB gives all callers one connection. */
final class SurveyedCorba extends Servant implements SurveyedInterface, InvokeHandler {
  private final ORB orb;

  /** Uses JacORB's own transport on loopback if there is no node. */
  SurveyedCorba(@Nullable Node node) {
    Properties properties = new Properties();
    if (node == null) {
      properties.setProperty("OAIAddr", "127.0.0.1");
    } else {
      properties.setProperty(GridTransport.PROPERTY, GridTransport.class.getName());
      ProcessNode.set(node);
    }
    orb = ORB.init(new String[0], properties);
  }

  @Override
  public String serve() throws UserException {
    POA root = POAHelper.narrow(orb.resolve_initial_references("RootPOA"));
    root.the_POAManager().activate();
    return orb.object_to_string(root.servant_to_reference(this));
  }

  @Override
  public Caller connect(String address, Load load) {
    ObjectImpl server = (ObjectImpl) orb.string_to_object(address);
    return message -> {
      InputStream reply = server._invoke(write(message, server._request("echo", true)));
      byte[] echo = read(reply);
      server._releaseReply(reply);
      return echo;
    };
  }

  private static OutputStream write(byte[] message, OutputStream out) {
    out.write_long(message.length);
    out.write_octet_array(message, 0, message.length);
    return out;
  }

  private static byte[] read(InputStream in) {
    byte[] message = new byte[in.read_long()];
    in.read_octet_array(message, 0, message.length);
    return message;
  }

  @Override
  public String[] _all_interfaces(POA poa, byte[] id) {
    return new String[] {"IDL:Mirror:1.0"};
  }

  @Override
  public OutputStream _invoke(String operation, InputStream request, ResponseHandler handler) {
    return write(read(request), handler.createReply());
  }
}
