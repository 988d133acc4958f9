package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import io.weft.bench.Row.Target;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import mpi.MPI;

/** What {@code shm} takes of {@code /dev/shm}, at two sizes of each work. */
final class ShmMemoryRows {
  private static final List<Integer> CONNECTIONS = List.of(150, 1500);
  private static final List<Integer> RANKS = List.of(3, 32);
  private static final int BLOCK_BYTES = 256 << 10;

  /** Longer than a node keeps chunks that it does not use. */
  private static final Duration IDLE_TIME = Duration.ofMillis(2200);

  private static final String PEAK = "peak";
  private static final String IDLE = "idle";

  private ShmMemoryRows() {}

  static List<Row> rows() {
    List<Target> connections = new ArrayList<>();
    for (int count : CONNECTIONS) {
      String work =
          count + " idle `shm` connections that each carried 256 KiB, `/dev/shm` for each";
      connections.add(new Target(work, "KiB", IDLE + count, null, AT_MOST, 9));
    }
    List<Target> ranks = new ArrayList<>();
    for (int count : RANKS) {
      String work = "all-to-all of 256 KiB blocks, " + count + " ranks, `/dev/shm` for each rank, ";
      ranks.add(new Target(work + "at its end", "MiB", PEAK + count, null, AT_MOST, 5));
      ranks.add(new Target(work + "2 s later", "MiB", IDLE + count, null, AT_MOST, 1));
    }
    return List.of(
        new Row("shm-idle", 1, List.of(ShmMemoryRows::connections), connections),
        new Row("shm-ranks", 1, List.of(ShmMemoryRows::ranks), ranks));
  }

  private static long usedBytes() throws IOException {
    FileStore store = Files.getFileStore(Path.of("/dev/shm"));
    return store.getTotalSpace() - store.getUnallocatedSpace();
  }

  private static Map<String, Double> connections(BenchEnvironment stage)
      throws IOException, InterruptedException {
    Map<String, Double> figures = new HashMap<>();
    try (Grid grid = Weft.localGrid();
        Node client = grid.builder(Grid.SITE).assembly("shm").join();
        Node server = grid.builder(Grid.SITE).assembly("shm").join();
        Listener listener = server.listen("bench")) {
      long before = usedBytes();
      List<Connection> open = new ArrayList<>();
      for (int count : CONNECTIONS) {
        while (open.size() < 2 * (stage.quick() ? count / 100 : count)) {
          Connection writer = client.connect(server.name(), "bench");
          Connection reader = listener.accept();
          open.addAll(List.of(writer, reader));
          transfer(writer, reader);
        }
        Thread.sleep(stage.quick() ? Duration.ZERO : IDLE_TIME);
        figures.put(IDLE + count, (usedBytes() - before) / 1024.0 / count);
      }
      open.forEach(Connection::abort);
    }
    return figures;
  }

  private static void transfer(Connection writer, Connection reader) throws IOException {
    ByteBuffer src = ByteBuffer.allocate(BLOCK_BYTES);
    for (ByteBuffer dst = ByteBuffer.allocate(BLOCK_BYTES); dst.hasRemaining(); ) {
      writer.tryWrite(src);
      reader.read(dst);
    }
  }

  private static Map<String, Double> ranks(BenchEnvironment stage)
      throws IOException, InterruptedException {
    Map<String, Double> figures = new HashMap<>();
    String classes = System.getProperty("java.class.path").split(File.pathSeparator, 2)[0];
    for (int count : RANKS) {
      long before = usedBytes();
      String size = stage.quick() ? "2" : "" + count;
      try (ChildProcess job =
          stage.startWeft(
              "mpirun",
              "-n",
              size,
              "--assembly",
              "shm",
              "-XX:TieredStopAtLevel=1",
              "-cp",
              classes,
              AllToAll.class.getName())) {
        List<Double> used =
            job.finish()
                .lines()
                .map(line -> (Long.parseLong(line) - before) / 1048576.0 / count)
                .toList();
        figures.put(PEAK + count, used.get(0));
        figures.put(IDLE + count, used.get(1));
      }
    }
    return figures;
  }

  /** One rank. The first prints the bytes in use after the all-to-all, and after a pause. */
  public static final class AllToAll {
    private AllToAll() {}

    /** Runs the rank. */
    public static void main(String[] args) throws IOException, InterruptedException {
      MPI.Init(args);
      byte[] out = new byte[BLOCK_BYTES * MPI.COMM_WORLD.Size()];
      byte[] in = new byte[out.length];
      MPI.COMM_WORLD.Alltoall(out, 0, BLOCK_BYTES, MPI.BYTE, in, 0, BLOCK_BYTES, MPI.BYTE);
      if (MPI.COMM_WORLD.Rank() == 0) {
        System.out.println(usedBytes());
      }
      // The others may still be sending, and are not idle before this.
      MPI.COMM_WORLD.Barrier();
      if (MPI.COMM_WORLD.Rank() == 0) {
        Thread.sleep(IDLE_TIME);
        System.out.println(usedBytes());
      }
      MPI.COMM_WORLD.Barrier();
      MPI.Finalize();
    }
  }
}
