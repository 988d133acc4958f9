import java.rmi.Naming;
import java.rmi.RemoteException;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import java.rmi.server.UnicastRemoteObject;

/** Lets heat spread along a rod, and shows each step to the caller. */
public class Solver implements Simulation {
  private static final int POINTS = 32_768;

  // RMI withdraws an object to which nothing refers.
  private static final Solver SOLVER = new Solver();
  private static Registry registry;

  public static void main(String[] args) throws Exception {
    registry = LocateRegistry.createRegistry(Registry.REGISTRY_PORT);
    Naming.rebind("//localhost/simulation", UnicastRemoteObject.exportObject(SOLVER, 0));
    System.out.println("the solver is ready");
  }

  @Override
  public void run(int steps, Screen screen) throws RemoteException {
    double[] field = new double[POINTS];
    field[POINTS / 2] = 64;
    for (int step = 1; step <= steps; step++) {
      double[] next = new double[POINTS];
      for (int i = 1; i < POINTS - 1; i++) {
        next[i] = (field[i - 1] + 2 * field[i] + field[i + 1]) / 4;
      }
      field = next;
      screen.show(step, field);
    }
  }
}
