import java.util.Properties;
import org.omg.CORBA.ORB;
import org.omg.CORBA.Policy;
import org.omg.CORBA.UserException;
import org.omg.PortableServer.IdAssignmentPolicyValue;
import org.omg.PortableServer.LifespanPolicyValue;
import org.omg.PortableServer.POA;
import org.omg.PortableServer.POAHelper;
import org.omg.PortableServer.Servant;

/** What the examples share. Like them, it knows nothing of Weft. */
final class Orbs {
  /** JacORB takes an object for its own if the program's name matches, so each has another. */
  static ORB start(String program, String[] args) {
    Properties properties = new Properties();
    properties.setProperty("jacorb.implname", program);
    return ORB.init(args, properties);
  }

  /** Serves an object under the key PROGRAM/heat/NAME, which a corbaloc URL can name. */
  static org.omg.CORBA.Object serve(ORB orb, String name, Servant servant) throws UserException {
    POA root = POAHelper.narrow(orb.resolve_initial_references("RootPOA"));
    Policy[] policies = {
      root.create_lifespan_policy(LifespanPolicyValue.PERSISTENT),
      root.create_id_assignment_policy(IdAssignmentPolicyValue.USER_ID)
    };
    POA poa = root.create_POA("heat", root.the_POAManager(), policies);
    poa.activate_object_with_id(name.getBytes(), servant);
    root.the_POAManager().activate();
    return poa.servant_to_reference(servant);
  }
}
