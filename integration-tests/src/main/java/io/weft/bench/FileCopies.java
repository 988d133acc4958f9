package io.weft.bench;

import io.weft.lab.LabHost;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** One file over the narrow {@link LongPath}, timed from the start of the command to its exit. */
final class FileCopies {
  private static final int SSH = 22;

  private FileCopies() {}

  /** Returns the MB/s of {@code weft send}, with no site file. */
  static double send(BenchEnvironment stage) throws IOException, InterruptedException {
    return LongPath.NARROW.measure(
        stage,
        (lab, near, far) -> {
          Path source = source(stage, near);
          Path folder = far.home();
          LabGrid grid = new LabGrid(lab);
          Map<String, String> east = Map.of("WEFT_TICKET", grid.ticket("east"), "WEFT_NAME", "far");
          Map<String, String> west = Map.of("WEFT_TICKET", grid.ticket("west"));
          stage.startIn(far, east, List.of(stage.weft(), "receive", folder.toString()));
          stage
              .startIn(near, west, List.of(stage.weft(), "ping", "--wait=30s", "far.east"))
              .finish();
          List<String> send = List.of(stage.weft(), "send", source.toString(), "far.east");
          long start = System.nanoTime();
          stage.startIn(near, west, send).finish();
          return rate(start, source, folder);
        });
  }

  /** Returns the MB/s of scp. */
  static double scp(BenchEnvironment stage) throws IOException, InterruptedException {
    return LongPath.NARROW.measure(
        stage,
        (_, near, far) -> {
          Path source = source(stage, near);
          Path folder = far.home();
          far.startSshd(SSH, "Subsystem sftp internal-sftp");
          List<String> scp = List.of("scp", source.toString(), far.address() + ":" + folder);
          long start = System.nanoTime();
          stage.startIn(near, Map.of(), scp).finish();
          return rate(start, source, folder);
        });
  }

  private static Path source(BenchEnvironment stage, LabHost host) throws IOException {
    byte[] bytes = new byte[stage.quick() ? 2 << 20 : 100 << 20];
    new SplittableRandom(1).nextBytes(bytes);
    return Files.write(host.home().resolve("data"), bytes);
  }

  private static double rate(long startNanos, Path source, Path folder) throws IOException {
    long nanos = System.nanoTime() - startNanos;
    Path copy = folder.resolve(source.getFileName());
    if (Files.mismatch(source, copy) >= 0) {
      throw new IOException("the copy differs from its source");
    }
    return 1e3 * (double) Files.size(source) / (double) nanos;
  }
}
