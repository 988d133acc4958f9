import java.rmi.Naming;
import java.rmi.server.UnicastRemoteObject;
import java.util.Arrays;

/** Has the solver on the given host run, and prints what it sends back. */
public class Viewer implements Screen {
  public static void main(String[] args) throws Exception {
    Simulation simulation = (Simulation) Naming.lookup("//" + args[0] + "/simulation");
    Viewer viewer = new Viewer();
    try {
      simulation.run(3, (Screen) UnicastRemoteObject.exportObject(viewer, 0));
    } finally {
      UnicastRemoteObject.unexportObject(viewer, true);
    }
  }

  @Override
  public void show(int step, double[] field) {
    System.out.println("step " + step + ": peak " + Arrays.stream(field).max().orElseThrow());
  }
}
