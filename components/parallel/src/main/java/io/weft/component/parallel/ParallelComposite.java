package io.weft.component.parallel;

import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Attribute;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Quantities;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;

/** The {@code parallel} layer: stripes one stream over several links, where one is too slow. */
final class ParallelComposite implements Component {
  private static final String AUTO = "auto";
  private static final int MAX_FIXED_LANES = 32;

  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION,
              Descriptor.Kind.COMPOSITE,
              "parallel",
              "Stripes one stream over several links.")
          .withTraits(Trait.STRIPES)
          .withAttribute(
              Attribute.of(
                      "lanes",
                      "How many links. With auto, one at first and more while that helps.",
                      "auto, or a whole number from 1 to " + MAX_FIXED_LANES,
                      text -> firstLanes(text) >= 1 && firstLanes(text) <= MAX_FIXED_LANES)
                  .withDefault(AUTO))
          .withSetting(
              Attribute.size(
                      "buffer",
                      "The most that is kept unconfirmed, and the most that is kept unread.",
                      "1m",
                      "1g")
                  .withDefault("32m"));

  private static int firstLanes(String lanes) {
    return lanes.equals(AUTO) ? 1 : Integer.parseInt(lanes);
  }

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    String lanes = setup.attributes().text("lanes");
    long buffer = Quantities.size(setup.host().settings().text("buffer"));
    StripedStream stream = new StripedStream(buffer, System::nanoTime);
    StripedLink link = new StripedLink(stream);
    link.add(openAll(setup, firstLanes(lanes), deadline));
    setup.run("time", link::runTimer);
    if (lanes.equals(AUTO)) {
      LaneNegotiator negotiator = new LaneNegotiator(setup, link);
      setup.run("follow", negotiator::serveRequests);
      setup.run("tune", new LaneTuner(new ThroughputMeter(stream), negotiator)::run);
    }
    return link;
  }

  /** Opens the lanes concurrently, and fails as soon as one does. */
  private static Map<Integer, Link> openAll(Setup setup, int count, Deadline deadline)
      throws IOException {
    CompletionService<Map.Entry<Integer, Link>> opening =
        new ExecutorCompletionService<>(task -> setup.run("open", task::run));
    for (int i = 0; i < count; i++) {
      int lane = i;
      var _ = opening.submit(() -> Map.entry(lane, setup.below(lane, 0, deadline)));
    }
    Map<Integer, Link> links = new TreeMap<>();
    try {
      while (links.size() < count) {
        Map.Entry<Integer, Link> opened = opening.take().get();
        links.put(opened.getKey(), opened.getValue());
      }
      return links;
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
    }
  }

  /** Measures the rate at which a striped stream's bytes are acknowledged. */
  private record ThroughputMeter(StripedStream stream) implements LaneTuner.Meter {
    /** With fewer bytes in flight, the application limits the stream, and the network does not. */
    private static final int BUSY_BYTES = 32 * 1024;

    /**
     * New lanes need about this long for TCP's slow start. Receipts come in a burst each round
     * trip.
     */
    private static final int ROUND_TRIPS = 6;

    private static final long SHORTEST_NANOS = 200_000_000;
    private static final long LONGEST_NANOS = 5_000_000_000L;
    private static final int SAMPLES = 20;

    @Override
    public void awaitBulk() throws InterruptedException {
      stream.awaitUnconfirmed(BUSY_BYTES);
    }

    @Override
    public double rate() throws InterruptedException {
      long start = System.nanoTime();
      StripedStream.Progress first = stream.progress();
      long nanos = Math.clamp(ROUND_TRIPS * first.roundTripNanos(), SHORTEST_NANOS, LONGEST_NANOS);
      int busy = 0;
      for (int sample = 0; sample < SAMPLES; sample++) {
        Thread.sleep(Duration.ofNanos(nanos / SAMPLES));
        busy += stream.progress().unconfirmed() > BUSY_BYTES ? 1 : 0;
      }
      long bytes = stream.progress().confirmed() - first.confirmed();
      return 2 * busy > SAMPLES ? 1e9 * bytes / (System.nanoTime() - start) : 0;
    }

    @Override
    public void sleep(Duration time) throws InterruptedException {
      Thread.sleep(time);
    }
  }
}
