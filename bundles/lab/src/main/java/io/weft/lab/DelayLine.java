package io.weft.lab;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * A process that adds latency to every uplink, since not every kernel has netem. In its namespace,
 * a frame that arrives on the device with index 2n leaves by 2n + 1, and the reverse.
 */
final class DelayLine {
  /** With frames of up to 64 KiB, half of the heap. More are dropped, as a router would. */
  private static final int MAX_FRAMES = 2048;

  // A busy line sends in bursts, as a card that coalesces interrupts delivers. Waking for each
  // small packet of a paced flow would take most of a core from the programs that are measured.
  private static final int BUSY_FRAMES = 64;
  private static final long BURST_NANOS = 500_000;

  private record Delayed(PacketSocket.Frame frame, long dueNanos) {}

  private DelayLine() {}

  /** Returns the command of the process, which prints a line when it is ready. */
  static ProcessBuilder command(Duration delay) {
    // A busy machine must not stretch the delay. A plain user gets a warning, and no priority.
    List<String> command = new ArrayList<>(List.of("nice", "-n", "-15"));
    command.addAll(Tools.java(DelayLine.class, Long.toString(delay.toNanos())));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().keySet().removeIf(name -> name.matches(".*JAVA.*_OPTIONS"));
    return builder;
  }

  /** Returns the commands that make a line between two veth devices, given as to {@code ip}. */
  static String between(int number, String near, String far) {
    String half = "ip link add line%s index %1$s up type veth peer name %s\n";
    return half.formatted(2 * number, near) + half.formatted(2 * number + 1, far);
  }

  /** Takes the delay in nanoseconds. */
  public static void main(String[] args) throws IOException, InterruptedException {
    long delay = Long.parseLong(args[0]);
    PacketSocket socket = new PacketSocket();
    BlockingQueue<Delayed> queue = new ArrayBlockingQueue<>(MAX_FRAMES);
    Thread.ofPlatform()
        .daemon()
        .start(
            () -> {
              while (true) {
                PacketSocket.Frame frame = socket.receive();
                var _ = queue.offer(new Delayed(frame, System.nanoTime() + delay));
              }
            });
    System.out.println("ready");
    while (true) {
      Delayed next = queue.take();
      for (long left; (left = next.dueNanos - System.nanoTime()) > 0; ) {
        LockSupport.parkNanos(queue.size() < BUSY_FRAMES ? left : Math.max(left, BURST_NANOS));
      }
      socket.send(next.frame.device() ^ 1, next.frame.bytes());
    }
  }
}
