package io.weft.sites;

import io.weft.lab.Flow;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A connection by the rules between two nodes of the lab, on which both send random bytes at a
 * steady pace until it is finished. Once either end has failed, its calls throw with the reason.
 */
public final class LabTransfer {
  private static final Duration PATIENCE = Duration.ofSeconds(70);
  private static final Duration POLL = Duration.ofMillis(100);

  /** Far more than any heartbeats, or the proof of a new path. */
  private static final int SAMPLE_BYTES = 10 * TrafficEndpoint.BLOCK_BYTES;

  private final List<LabNode> ends;

  /** Connects, and has each end write 4 KiB once in every {@code pace}. */
  public LabTransfer(LabNode initiator, LabNode acceptor, Duration pace) throws IOException {
    ends = List.of(initiator, acceptor);
    acceptor.ask("traffic accept");
    initiator.ask("traffic connect " + acceptor);
    tellBoth("start " + pace);
  }

  /** Returns how many bytes that end has read. */
  public long received(LabNode end) throws IOException {
    return Long.parseLong(state(end)[0]);
  }

  /** Returns what {@code assembly()} says at that end. */
  public String assembly(LabNode end) throws IOException {
    return state(end)[1];
  }

  private static String[] state(LabNode end) throws IOException {
    return end.ask("traffic state").split(" ", -1);
  }

  /**
   * Waits until bytes flow to that end, and returns the TCP connection on which they arrive. It
   * asks the kernel, and not Weft.
   */
  public Flow carrier(LabNode end) throws IOException, InterruptedException {
    Deadline deadline = Deadline.after(PATIENCE);
    while (true) {
      Map<String, Long> before = new HashMap<>();
      end.host().flows().forEach(flow -> before.put(flow.id(), flow.receivedBytes()));
      for (long goal = received(end) + 2 * SAMPLE_BYTES; received(end) < goal; Thread.sleep(POLL)) {
        if (deadline.expired()) {
          throw new IOException(
              "nothing has reached "
                  + end
                  + " for "
                  + PATIENCE.toSeconds()
                  + " s, on "
                  + assembly(end)
                  + "\n"
                  + logs());
        }
      }
      for (Flow flow : end.host().flows()) {
        Long earlier = before.get(flow.id());
        if (earlier != null && flow.receivedBytes() - earlier >= SAMPLE_BYTES) {
          return flow;
        }
      }
    }
  }

  /** Returns the longest time that either end has waited for bytes since the last call. */
  public Duration longestGap() throws IOException {
    return Duration.ofNanos(
        tellBoth("gap").stream().mapToLong(Long::parseLong).max().orElseThrow());
  }

  /** Has both ends stop writing, or go on. */
  public void hold(boolean held) throws IOException {
    tellBoth("hold " + held);
  }

  /**
   * Has both ends end their output, and checks that each got what the other sent, and a clean end.
   */
  public void finish() throws IOException {
    tellBoth("end");
    List<String> sent = tellBoth("sent");
    List<String> received = tellBoth("received").reversed();
    if (!sent.equals(received)) {
      throw new IOException("they sent " + sent + ", and there arrived " + received);
    }
  }

  /** Waits until reading and writing have failed at that end, and returns why reading did. */
  public String awaitFailure(LabNode end) throws IOException {
    String reading = failure(end, "received");
    failure(end, "sent");
    return reading;
  }

  private static String failure(LabNode end, String direction) throws IOException {
    String answer = end.process().ask("traffic " + direction);
    if (!answer.startsWith(NodeAgent.FAILED)) {
      throw new IOException(end + " came to a clean end, and has " + direction + " " + answer);
    }
    return answer;
  }

  private List<String> tellBoth(String command) throws IOException {
    return List.of(
        ends.getFirst().ask("traffic " + command), ends.getLast().ask("traffic " + command));
  }

  private String logs() {
    return ends.stream().map(end -> "-- " + end + "\n" + end.log()).collect(Collectors.joining());
  }
}
