package io.weft.bench;

import io.weft.lab.Flow;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import io.weft.sites.LabNode;
import io.weft.sites.LabTransfer;
import java.io.IOException;
import java.time.Duration;

/**
 * Measures the pause in a two-way transfer after a fault, between two NATs that are 40 ms apart.
 */
final class RecoveryRows {
  private static final Duration ROUND_TRIP = Duration.ofMillis(40);

  /** The time between two writes, which is part of every figure. */
  private static final Duration PACE = Duration.ofMillis(10);

  /** A stream counts as busy after a second of traffic. */
  private static final Duration UNTIL_BUSY = Duration.ofMillis(1500);

  private static final int LOST_PERCENT = 3;
  private static final Duration LOSSY_TIME = Duration.ofSeconds(10);

  interface Fault {
    void strike(Lab lab, LabSite west, LabSite east, LabHost caller, Flow carrier)
        throws IOException;
  }

  /** Every connection between the caller and the other end of the path, the control channel too. */
  static final Fault RESET = (_, _, _, caller, carrier) -> caller.resetFlowsTo(carrier.remote());

  static final Fault BLACK_HOLE =
      (lab, west, east, _, _) -> {
        var _ = lab.blackHole(west, east);
      };

  /** It takes the caller's connection to the rendezvous too. */
  static final Fault NEW_ADDRESS = (_, west, _, _, _) -> west.changePublicAddress();

  static final Fault FLUSH = (_, _, east, _, _) -> east.flushConntrack();

  private RecoveryRows() {}

  /** Returns how often the caller dials while packets are lost, which is never needed. */
  static double falseAlarms(BenchEnvironment stage) throws IOException, InterruptedException {
    try (Lab lab = stage.openLab(ROUND_TRIP.dividedBy(4))) {
      LabGrid grid = new LabGrid(lab);
      LabSite west = lab.site("west", SiteKind.NAT);
      LabSite east = lab.site("east", SiteKind.OPEN);
      LabNode called = new LabNode(grid, east.host("node"));
      LabNode caller = new LabNode(grid, west.host("node"));
      LabTransfer transfer = new LabTransfer(caller, called, PACE);
      caller.echo(called);
      caller.settled(called);
      Thread.sleep(UNTIL_BUSY);
      // A search for a path starts with tcp, to the only host that listens.
      PacketCounter dials =
          caller
              .host()
              .countSent("ip daddr %s tcp flags == syn".formatted(called.host().address()));
      try (PacketCounter lost = lab.losePackets(west, east, LOST_PERCENT)) {
        Thread.sleep(stage.quick() ? UNTIL_BUSY : LOSSY_TIME);
        if (lost.packets() == 0) {
          throw new IOException("no packet was lost");
        }
      }
      long count = dials.packets();
      transfer.finish();
      return (double) count;
    }
  }

  /** Returns the longest wait for bytes at either end, in ms. The path must have that driver. */
  static double gap(BenchEnvironment stage, SiteKind kind, String driver, Fault fault)
      throws IOException, InterruptedException {
    try (Lab lab = stage.openLab(ROUND_TRIP.dividedBy(4))) {
      LabGrid grid = new LabGrid(lab);
      LabSite west = lab.site("west", kind);
      LabSite east = lab.site("east", kind);
      LabNode called = new LabNode(grid, east.host("node"));
      LabNode caller = new LabNode(grid, west.host("node"));
      LabTransfer transfer = new LabTransfer(caller, called, PACE);
      caller.echo(called);
      caller.settled(called);
      Flow carrier = transfer.carrier(caller);
      if (!transfer.assembly(caller).equals(LongPath.STACK + driver)) {
        throw new IOException("expected " + driver + ", but got " + transfer.assembly(caller));
      }
      Thread.sleep(UNTIL_BUSY);
      transfer.longestGap();
      fault.strike(lab, west, east, caller.host(), carrier);
      if (transfer.carrier(caller).id().equals(carrier.id())) {
        throw new IOException("the fault missed the connection that had the bytes");
      }
      transfer.carrier(called);
      Duration gap = transfer.longestGap();
      transfer.finish();
      return gap.toNanos() / 1e6;
    }
  }
}
