package io.weft.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ResultTableTest {
  private static List<String> lines(String name, List<Map<String, Double>> rounds) {
    Samples samples = new Samples();
    rounds.forEach(samples::add);
    ResultTable report = new ResultTable(false);
    report.add(Rows.choose(List.of(name)).getFirst(), samples);
    return report.markdown("").lines().filter(line -> line.startsWith("| " + name)).toList();
  }

  @Test
  void theMedianOfEachRoundsRatioIsHeldAgainstEachTarget() {
    assertEquals(
        List.of(
            "| shm-lat | `shm`, 8 B, one way | 3 | 0.2 µs (0.1 to 9) | UCX: 0.4 µs (0.3 to 0.5)"
                + " | 0.667 | at most 0.7 × | yes |",
            "| shm-lat | `shm`, 8 B, one way | 3 | 0.2 µs (0.1 to 9) | Aeron IPC: 0.1 µs (0.1 to"
                + " 0.1) | 2 | at most 1 × | **no** |"),
        lines(
            "shm-lat",
            List.of(
                Map.of("Weft", 9.0, "UCX", 0.4, "Aeron IPC", 0.1),
                Map.of("Weft", 0.1, "UCX", 0.5, "Aeron IPC", 0.1),
                Map.of("Weft", 0.2, "UCX", 0.3, "Aeron IPC", 0.1))));
  }

  @Test
  void aThroughputMustReachItsTarget() {
    assertEquals(
        List.of(
            "| tcp-bw | `tcp`, 1 MiB writes | 2 | 9 GB/s (8 to 10) | iperf3: 10 GB/s (10 to 10)"
                + " | 0.9 | at least 1 × | **no** |"),
        lines(
            "tcp-bw",
            List.of(Map.of("Weft", 8.0, "iperf3", 10.0), Map.of("Weft", 10.0, "iperf3", 10.0))));
  }

  @Test
  void anUnknownRowIsRefusedWithTheValidNames() {
    var error = assertThrows(IllegalArgumentException.class, () -> Rows.choose(List.of("shm")));
    assertTrue(error.getMessage().contains("shm-lat, shm-bw"), error.getMessage());
  }
}
