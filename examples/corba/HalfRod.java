import heat.Joint;
import heat.JointHelper;
import heat.JointPOA;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.Exchanger;
import java.util.function.DoubleUnaryOperator;
import mpi.Intracomm;
import mpi.MPI;
import org.omg.CORBA.ORB;
import org.omg.CORBA.TRANSIENT;

/**
 * Half of a rod, as an MPI job. The right half starts cold and serves the joint. The left half
 * starts hot, and takes the joint's URL as its argument. Inside a half, neighbours talk by MPI.
 */
public final class HalfRod extends JointPOA {
  private static final int CELLS = 4;
  private static final int STEPS = 100;

  private final Exchanger<Double> meeting = new Exchanger<>();

  /** The ORB's thread and the rank's both call this, and each gets the other's temperature. */
  @Override
  public double swap(double temperature) {
    try {
      return meeting.exchange(temperature);
    } catch (InterruptedException e) {
      throw new TRANSIENT("interrupted");
    }
  }

  public static void main(String[] args) throws Exception {
    MPI.Init(args);
    Intracomm world = MPI.COMM_WORLD;
    boolean hot = args.length > 0;
    ORB orb = Orbs.start(hot ? "left" : "right", args);

    // The rod's own ends are insulated: beyond them it is as warm as at them.
    DoubleUnaryOperator leftEnd = DoubleUnaryOperator.identity();
    DoubleUnaryOperator rightEnd = DoubleUnaryOperator.identity();
    if (hot && world.getRank() == world.getSize() - 1) {
      Joint joint = JointHelper.narrow(orb.string_to_object(args[0]));
      rightEnd = joint::swap;
    } else if (!hot && world.getRank() == 0) {
      HalfRod joint = new HalfRod();
      Orbs.serve(orb, "joint", joint);
      System.out.println("the joint is ready");
      leftEnd = joint::swap;
    }

    double[] cells = new double[CELLS];
    Arrays.fill(cells, hot ? 100 : 0);
    for (int step = 0; step < STEPS; step++) {
      double left = beyond(world, world.getRank() - 1, cells[0], leftEnd);
      double right = beyond(world, world.getRank() + 1, cells[CELLS - 1], rightEnd);
      for (int i = 0; i < CELLS; i++) {
        double here = cells[i];
        cells[i] += (left - 2 * here + (i + 1 < CELLS ? cells[i + 1] : right)) / 4;
        left = here;
      }
    }

    double[] sum = {Arrays.stream(cells).sum()};
    world.allReduce(sum, 1, MPI.DOUBLE, MPI.SUM);
    if (world.getRank() == 0) {
      double mean = sum[0] / CELLS / world.getSize();
      System.out.println(String.format(Locale.ROOT, "this half is at %.4f degrees", mean));
    }
    orb.shutdown(true);
    MPI.Finalize();
  }

  /** Swaps an edge's temperature with that rank or, if there is none, with the end. */
  private static double beyond(Intracomm world, int rank, double edge, DoubleUnaryOperator end) {
    if (rank < 0 || rank == world.getSize()) {
      return end.applyAsDouble(edge);
    }
    double[] value = {edge};
    world.sendRecvReplace(value, 1, MPI.DOUBLE, rank, 0, rank, 0);
    return value[0];
  }
}
