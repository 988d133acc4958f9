import heat.SimulationPOA;
import heat.Viewer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.omg.CORBA.SystemException;

/** A simulation that calls its viewers ten times a second, for an hour. */
public final class Cool extends SimulationPOA {
  private final List<Viewer> viewers = new CopyOnWriteArrayList<>();

  @Override
  public void watch(Viewer who) {
    viewers.add(who);
  }

  public static void main(String[] args) throws Exception {
    Cool simulation = new Cool();
    Orbs.serve(Orbs.start("cool", args), "simulation", simulation);
    System.out.println("the simulation is ready");
    for (int step = 1; step <= 36_000; step++) {
      for (Viewer viewer : simulation.viewers) {
        try {
          viewer.show(step, 100 / Math.sqrt(step));
        } catch (SystemException gone) {
          System.err.println("a viewer has gone: " + gone);
          simulation.viewers.remove(viewer);
        }
      }
      Thread.sleep(100);
    }
    System.exit(0);
  }
}
