package io.weft.corba;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Access;
import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.support.ProcessNode;
import io.weft.testkit.OwnersGrid;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jacorb.orb.ParsedIOR;
import org.jacorb.orb.iiop.IIOPAddress;
import org.jacorb.orb.iiop.IIOPProfile;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.omg.BiDirPolicy.BIDIRECTIONAL_POLICY_TYPE;
import org.omg.BiDirPolicy.BOTH;
import org.omg.BiDirPolicy.BidirectionalPolicyValueHelper;
import org.omg.CORBA.Any;
import org.omg.CORBA.BAD_PARAM;
import org.omg.CORBA.COMM_FAILURE;
import org.omg.CORBA.INITIALIZE;
import org.omg.CORBA.ORB;
import org.omg.CORBA.Policy;
import org.omg.CORBA.Request;
import org.omg.CORBA.TCKind;
import org.omg.CORBA.TRANSIENT;
import org.omg.CORBA.UserException;
import org.omg.CORBA.portable.InputStream;
import org.omg.CORBA.portable.InvokeHandler;
import org.omg.CORBA.portable.OutputStream;
import org.omg.CORBA.portable.ResponseHandler;
import org.omg.PortableServer.POA;
import org.omg.PortableServer.POAHelper;
import org.omg.PortableServer.Servant;

/** The ORBs share the node here.lyon, so their calls go through the grid and back to it. */
class GridTransportTest {
  private static final String STOCK = "org.jacorb.orb.iiop.IIOPFactories";

  /** What brought the request that this thread serves. */
  private static final ThreadLocal<String> CARRIER = new ThreadLocal<>();

  private static OwnersGrid grid;
  private static Node here;
  private static Node there;

  private final List<ORB> orbs = new ArrayList<>();

  /** Answers with what carried the call and its text, or passes the call on to a reference. */
  private static final class Echo extends Servant implements InvokeHandler {
    @Override
    public String[] _all_interfaces(POA poa, byte[] id) {
      return new String[] {"IDL:Echo:1.0"};
    }

    @Override
    public OutputStream _invoke(String operation, InputStream in, ResponseHandler handler) {
      String answer =
          operation.equals("pass")
              ? echo(in.read_Object(), "passed")
              : CARRIER.get() + in.read_string();
      OutputStream out = handler.createReply();
      out.write_string(answer);
      return out;
    }
  }

  @BeforeAll
  static void join() throws IOException {
    grid = new OwnersGrid();
    here = grid.join("alice", "here.lyon");
    there = grid.join("alice", "there.lyon");
    ProcessNode.set(here);
    InetAddress.getAllByName("recorded.test");
    assertTrue(RecordingResolver.ASKED.contains("recorded.test"));
  }

  @AfterAll
  static void leave() throws IOException {
    grid.close();
  }

  @AfterEach
  void noGridNameWasLookedUp() {
    orbs.forEach(ORB::destroy);
    assertEquals(
        List.of(), RecordingResolver.ASKED.stream().filter(n -> n.contains(".weft")).toList());
  }

  private ORB orb(String... settings) {
    Properties properties = new Properties();
    properties.setProperty(GridTransport.PROPERTY, GridTransport.class.getName());
    properties.setProperty("jacorb.log.default.verbosity", "0");
    properties.setProperty("jacorb.iiop.enable_loopback", "false");
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      properties.setProperty(parts[0], parts[1]);
    }
    ORB orb = ORB.init(new String[0], properties);
    ((org.jacorb.orb.ORB) orb)
        .getTransportManager()
        .addTransportListener(
            event ->
                CARRIER.set(event.transport() instanceof GridServerConnection ? "grid:" : "tcp:"));
    orbs.add(orb);
    return orb;
  }

  private static String serve(ORB orb) throws UserException {
    POA root = POAHelper.narrow(orb.resolve_initial_references("RootPOA"));
    root.the_POAManager().activate();
    return orb.object_to_string(root.servant_to_reference(new Echo()));
  }

  private static String echo(org.omg.CORBA.Object target, String text) {
    Request request = target._request("echo");
    request.add_in_arg().insert_string(text);
    return answer(request);
  }

  private static String pass(org.omg.CORBA.Object target, org.omg.CORBA.Object next) {
    Request request = target._request("pass");
    request.add_in_arg().insert_Object(next);
    return answer(request);
  }

  private static String answer(Request request) {
    request.set_return_type(ORB.init().get_primitive_tc(TCKind.tk_string));
    request.invoke();
    if (request.env().exception() instanceof RuntimeException failure) {
      throw failure;
    }
    return request.return_value().extract_string();
  }

  private List<String> addresses(String reference) {
    GridProfile profile =
        (GridProfile) new ParsedIOR((org.jacorb.orb.ORB) orb(), reference).getEffectiveProfile();
    List<String> addresses = new ArrayList<>(List.of(profile.getAddress().toString()));
    profile.getAlternateAddresses().forEach(address -> addresses.add(address.toString()));
    return addresses;
  }

  @Test
  void aReferenceCarriesTheNodesNameAloneAndTakesLargeCalls() throws UserException {
    String reference = serve(orb("OAPort=40000"));
    assertEquals(List.of("here.lyon.weft:40000"), addresses(reference));
    String text = "0123456789".repeat(300_000);
    assertEquals("grid:" + text, echo(orb().string_to_object(reference), text));
  }

  @Test
  void callbacksAndThirdPartiesReachAReferenceThatWasPassedOn() throws UserException {
    ORB client = orb();
    org.omg.CORBA.Object server = client.string_to_object(serve(orb()));
    assertEquals("grid:passed", pass(server, client.string_to_object(serve(client))));
    assertEquals("grid:passed", pass(server, client.string_to_object(serve(orb()))));
  }

  private ORB bidirectionalOrb() throws UserException {
    ORB orb =
        orb(
            "org.omg.PortableInterceptor.ORBInitializerClass.bidir_init="
                + "org.jacorb.orb.giop.BiDirConnectionInitializer");
    Any value = orb.create_any();
    BidirectionalPolicyValueHelper.insert(value, BOTH.value);
    POAHelper.narrow(orb.resolve_initial_references("RootPOA"))
        .create_POA(
            "both", null, new Policy[] {orb.create_policy(BIDIRECTIONAL_POLICY_TYPE.value, value)});
    assertTrue(((org.jacorb.orb.ORB) orb).useBiDirGIOP());
    return orb;
  }

  @Test
  void callsAndCallbacksWorkUnderBidirectionalGiopAtOneEndOrBoth() throws UserException {
    for (String reference : List.of(serve(orb()), serve(bidirectionalOrb()))) {
      for (ORB client : List.of(bidirectionalOrb(), bidirectionalOrb())) {
        org.omg.CORBA.Object server = client.string_to_object(reference);
        assertEquals("grid:hello", echo(server, "hello"));
        assertEquals("grid:passed", pass(server, client.string_to_object(serve(client))));
      }
    }
  }

  @Test
  void otherReferencesGoByTcp() throws UserException {
    String reference = serve(orb(GridTransport.PROPERTY + "=" + STOCK, "OAIAddr=127.0.0.1"));
    assertEquals("tcp:hello", echo(orb().string_to_object(reference), "hello"));
  }

  @Test
  void anOrbThatIsBoundToLoopbackServesThereAndNotOnTheGrid() throws UserException {
    for (String setting : List.of("OAIAddr=127.0.0.1", "OAAddress=iiop://localhost:0")) {
      String reference = serve(orb(setting));
      ParsedIOR parsed = new ParsedIOR((org.jacorb.orb.ORB) orb(), reference);
      int port =
          ((IIOPAddress) ((IIOPProfile) parsed.getEffectiveProfile()).getAddress()).getPort();

      assertEquals("tcp:hello", echo(orb().string_to_object(reference), "hello"), setting);
      var refusal =
          assertThrows(ConnectFailedException.class, () -> there.connect("here", "" + port));
      assertEquals(ConnectFailedException.Reason.NO_SUCH_SERVICE, refusal.reason());
    }
  }

  @Test
  void anOrbThatIsBoundToAnotherAddressIsRefusedAndTheWildcardIsTheGrid() throws UserException {
    String message =
        assertThrows(INITIALIZE.class, () -> serve(orb("OAIAddr=192.0.2.1"))).getMessage();
    assertTrue(message.contains("192.0.2.1") && message.contains("OAIAddr"), message);

    String reference = serve(orb("OAIAddr=0.0.0.0"));
    assertEquals("grid:hello", echo(orb().string_to_object(reference), "hello"));
  }

  @Test
  void aNodeThatTheOrbHasCalledMayCallBackAndNoOtherMay() throws Exception {
    serve(orb("OAPort=7004"));
    Node called = grid.join("bob", "called.oslo");
    Node third = grid.join("carol", "third.oslo");
    assertThrows(ConnectFailedException.class, () -> called.connect("here.lyon", "7004"));

    try (Listener listener = called.listen("7005", new Access.Everyone())) {
      org.omg.CORBA.Object target = orb().string_to_object("corbaloc::called.oslo.weft:7005/Echo");
      CompletableFuture<String> call = CompletableFuture.supplyAsync(() -> echo(target, "hello"));
      Connection incoming = listener.accept();
      assertEquals('G', incoming.inputStream().read());
      called.connect("here.lyon", "7004").close();
      incoming.abort();
      assertThrows(ExecutionException.class, call::get);
    }
    var refusal =
        assertThrows(ConnectFailedException.class, () -> third.connect("here.lyon", "7004"));
    assertTrue(refusal.getMessage().contains("--allow third.oslo"), refusal::getMessage);
  }

  @Test
  void aProxyAddressComesFirstAndIsLeftToStockOrbs() throws UserException {
    String reference = serve(orb("OAPort=7001", "jacorb.ior_proxy_host=127.0.0.1"));
    assertEquals(List.of("127.0.0.1:7001", "here.lyon.weft:7001"), addresses(reference));
    assertEquals("grid:hello", echo(orb().string_to_object(reference), "hello"));
  }

  @Test
  void aCorbalocUrlNamesANodeWithOrWithoutPortAndVersion() throws UserException {
    ORB server = orb("OAPort=2809");
    ((org.jacorb.orb.ORB) server).addObjectKey("Echo", serve(server));
    for (String address :
        List.of(
            ":here.lyon.weft",
            "iiop:1.2@HERE.lyon.weft:2809",
            "iiop:1.2@[here.lyon.weft]:2809",
            ":[here.lyon.weft]",
            ":absent.lyon.weft:1,:here.lyon.weft:2809")) {
      org.omg.CORBA.Object echo = orb().string_to_object("corbaloc:" + address + "/Echo");
      assertEquals("grid:hello", echo(echo, "hello"), address);
    }
    assertThrows(BAD_PARAM.class, () -> server.string_to_object("corbaloc::a.lyon.weft:x/Echo"));
  }

  @Test
  void aFailedCallSaysWhatIsMissing() {
    ORB client = orb();
    for (String node : List.of("absent.lyon", "there.lyon")) {
      String reason = assertThrows(IOException.class, () -> here.connect(node, "9")).getMessage();
      org.omg.CORBA.Object target = client.string_to_object("corbaloc::" + node + ".weft:9/Echo");
      String message = assertThrows(TRANSIENT.class, () -> echo(target, "hello")).getMessage();
      assertTrue(message.contains(node + ".weft:9") && message.contains(reason), message);
    }
  }

  @Test
  void aBrokenConnectionFailsTheCallThatWaits() throws IOException {
    org.omg.CORBA.Object target = orb().string_to_object("corbaloc::there.lyon.weft:7002/Echo");
    try (Listener listener = there.listen("7002")) {
      CompletableFuture<String> call = CompletableFuture.supplyAsync(() -> echo(target, "hello"));
      Connection connection = listener.accept();
      assertEquals("here.lyon shm", connection.peer() + " " + connection.assembly());
      assertEquals('G', connection.inputStream().read());
      assertFalse(call.isDone());
      connection.abort();
      Throwable failure = assertThrows(ExecutionException.class, call::get).getCause();
      assertEquals(COMM_FAILURE.class, failure.getClass());
    }
  }

  @Test
  void aPortServesOneOrbAtATime() throws UserException {
    ORB first = orb("OAPort=7003");
    serve(first);
    String message = assertThrows(INITIALIZE.class, () -> serve(orb("OAPort=7003"))).getMessage();
    assertTrue(message.contains("cannot serve on the grid") && message.contains("7003"), message);
    first.shutdown(true);
    assertEquals("grid:again", echo(orb().string_to_object(serve(orb("OAPort=7003"))), "again"));
  }

  @Test
  void aServerThatAsksForSsliopIsRefusedAndNotLeftWithout() {
    ORB orb =
        orb(
            "jacorb.security.support_ssl=on",
            "jacorb.ssl.socket_factory=unused",
            "jacorb.ssl.server_socket_factory=unused");
    String message = assertThrows(INITIALIZE.class, () -> serve(orb)).getMessage();
    assertTrue(message.contains("turn off jacorb.security.support_ssl"), message);
  }
}
