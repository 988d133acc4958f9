package io.weft.it.delivery;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Weft;
import io.weft.spi.Deadline;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;

/** Reads every {@link DeliveryCase}, and prints its number and what arrived. */
final class CaseReader {
  static final String NAME = "reader";
  static final int PORT = 4000;

  private static final int SLOW_READ_BYTES = 1000;
  private static final Duration PAUSE = Duration.ofMillis(100);

  private CaseReader() {}

  public static void main(String[] args) throws IOException {
    Listener listener = Weft.builder().name(NAME).join().listen("" + PORT);
    IO.println("listening");
    while (true) {
      Connection connection = listener.accept();
      Thread.startVirtualThread(() -> serve(connection));
    }
  }

  private static void serve(Connection connection) {
    try (connection) {
      DeliveryCase plan =
          DeliveryCase.parse(new DataInputStream(connection.inputStream()).readUTF());
      String stack = connection.assembly();
      connection.outputStream().write(0);
      if (plan.heartbeats()) {
        Thread.startVirtualThread(() -> sendHeartbeats(connection));
      }
      IO.println(plan.id() + " " + stack + ": " + read(connection.inputStream(), plan));
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String read(InputStream in, DeliveryCase plan) throws InterruptedException {
    byte[] arrived = new byte[plan.bytes() + 1];
    int count = 0;
    String end = "a clean end";
    try {
      count += in.readNBytes(arrived, 0, 1);
      Thread.sleep(plan.lateMillis());
      Deadline slowUntil = Deadline.after(Duration.ofMillis(plan.slowMillis()));
      for (int more = 0; more >= 0 && count < arrived.length; count += Math.max(0, more)) {
        int room = arrived.length - count;
        if (!slowUntil.expired()) {
          Thread.sleep(PAUSE);
          room = Math.min(room, SLOW_READ_BYTES);
        }
        more = in.read(arrived, count, room);
      }
    } catch (IOException e) {
      end = "an error";
    }
    boolean all = Arrays.equals(plan.payload(), 0, plan.bytes(), arrived, 0, count);
    return (all ? "all" : count) + " bytes, then " + end;
  }

  private static void sendHeartbeats(Connection connection) {
    try {
      while (true) {
        connection.outputStream().write(0);
        Thread.sleep(PAUSE);
      }
    } catch (IOException | InterruptedException closed) {
      // The case is over.
    }
  }
}
