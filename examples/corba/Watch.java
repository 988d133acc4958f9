import heat.SimulationHelper;
import heat.ViewerHelper;
import heat.ViewerPOA;
import java.util.Locale;
import org.omg.CORBA.ORB;

/** Prints the steps of the simulation whose reference or URL is the first argument. */
public final class Watch extends ViewerPOA {
  @Override
  public void show(int step, double peak) {
    System.out.println(String.format(Locale.ROOT, "step %d: %.2f degrees", step, peak));
  }

  public static void main(String[] args) throws Exception {
    ORB orb = Orbs.start("watch", args);
    SimulationHelper.narrow(orb.string_to_object(args[0]))
        .watch(ViewerHelper.narrow(Orbs.serve(orb, "viewer", new Watch())));
    orb.run();
  }
}
