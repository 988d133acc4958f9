package example.collective;

import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Schedule;
import java.util.List;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** A broadcast down a binary tree, in which no rank sends more than twice. */
public final class BinaryTree implements BundleActivator, Algorithm {
  private static final System.Logger LOG = System.getLogger(BinaryTree.class.getName());

  @Override
  public void start(BundleContext context) {
    context.registerService(Algorithm.class, this, null);
  }

  @Override
  public void stop(BundleContext context) {}

  @Override
  public int spiVersion() {
    return SPI_VERSION;
  }

  @Override
  public String name() {
    return "example";
  }

  @Override
  public List<Offer> offers() {
    return List.of(
        Offer.of(Collective.BCAST, 5), // any broadcast, if the tuning asks for it
        Offer.of(Collective.BCAST, 60).bytes(1024, 64 * 1024).ranks(4, 64));
  }

  @Override
  public void plan(Call call, Schedule schedule) {
    LOG.log(System.Logger.Level.INFO, "example plans rank {0} of {1}", call.rank(), call.size());
    int size = call.size();
    int node = Math.floorMod(call.rank() - call.root(), size);
    if (node > 0) {
      schedule.receive(((node - 1) / 2 + call.root()) % size, call.output());
    }
    // These read what the receive writes, so they wait for it.
    for (int child = 2 * node + 1; child <= 2 * node + 2 && child < size; child++) {
      schedule.send((child + call.root()) % size, call.output());
    }
  }
}
