package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Target;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Whole commands that copy to another site's disk, with no delay. The lab and the receivers are set
 * up once, so only the first round meets a receiver whose JVM is new.
 */
final class SendRows {
  private static final String WEFT = "Weft";
  private static final String TAR = "tar over ssh, and `sync`";
  private static final String SHALLOW = "at depth 2";
  private static final String CPU = Samples.PART + "CPU";
  private static final String RECEIVER_CPU = Samples.PART + "receiver";
  private static final int FILES_PER_FOLDER = 100;
  private static final int MAX_SMALL_BYTES = 8192;

  /** Makes a row's source in a folder, and returns who copies what. */
  private interface Workload {
    List<Copy> prepare(Path folder, boolean quick) throws IOException;
  }

  private record Copy(String series, Path source, long bytes) {}

  private record Setup(
      LabHost near,
      Map<String, String> variables,
      LabHost far,
      Path inbox,
      long receiver,
      long sshd) {}

  private SendRows() {}

  static List<Row> rows() {
    return List.of(
        againstTar("send-large", "1 GB", SendRows::largeFile),
        againstTar("send-small", "20,000 small files", SendRows::smallFiles),
        LabProbe.row(
            "send-deep",
            (stage, lab) -> open(stage, lab, SendRows::twoDepths),
            List.of(
                new Target(
                    "CPU of `weft receive` for 5,000 small files at depth 199",
                    "s",
                    WEFT + RECEIVER_CPU,
                    SHALLOW + RECEIVER_CPU,
                    AT_MOST,
                    2))));
  }

  private static Row againstTar(String name, String what, Workload workload) {
    return LabProbe.row(
        name,
        (stage, lab) -> open(stage, lab, workload),
        List.of(
            new Target("`weft send` of " + what + ", whole command", "s", WEFT, TAR, AT_MOST, 1.2),
            new Target("the same, CPU of both ends", "ns/B", WEFT + CPU, TAR + CPU, AT_MOST, 2)));
  }

  private static List<Copy> largeFile(Path folder, boolean quick) throws IOException {
    Path file = ExecRows.randomFile(folder.resolve("large"), quick ? 4 : 1000);
    return List.of(new Copy(WEFT, file, Files.size(file)), new Copy(TAR, file, Files.size(file)));
  }

  private static List<Copy> smallFiles(Path folder, boolean quick) throws IOException {
    Path top = folder.resolve("small");
    long bytes = fill(top, quick ? 2 : 200);
    return List.of(new Copy(WEFT, top, bytes), new Copy(TAR, top, bytes));
  }

  private static List<Copy> twoDepths(Path folder, boolean quick) throws IOException {
    int folders = quick ? 1 : 50;
    Path shallow = folder.resolve("shallow");
    Path deep = folder.resolve("deep");
    return List.of(
        new Copy(SHALLOW, shallow, fill(shallow, folders)),
        new Copy(WEFT, deep, fill(deep.resolve("d/".repeat(197)), folders)));
  }

  /** Makes that many folders of small random files, and returns their total size. */
  private static long fill(Path parent, int folders) throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    long total = 0;
    for (int i = 0; i < folders; i++) {
      Path folder = Files.createDirectories(parent.resolve("folder" + i));
      for (int j = 0; j < FILES_PER_FOLDER; j++) {
        byte[] bytes = new byte[1 + random.nextInt(MAX_SMALL_BYTES)];
        random.nextBytes(bytes);
        Files.write(folder.resolve("file" + j), bytes);
        total += bytes.length;
      }
    }
    return total;
  }

  private static List<Row.Probe> open(BenchEnvironment stage, Lab lab, Workload workload)
      throws IOException, InterruptedException {
    LabHost near = lab.site("west", SiteKind.NAT).host("near");
    LabHost far = lab.site("east", SiteKind.OPEN).host("far");
    LabGrid grid = new LabGrid(lab);
    Path inbox = far.home().resolve("inbox");
    Map<String, String> east = Map.of("WEFT_TICKET", grid.ticket("east"), "WEFT_NAME", "far");
    Map<String, String> west = Map.of("WEFT_TICKET", grid.ticket("west"));
    ChildProcess receiver =
        stage.startIn(far, east, List.of(stage.weft(), "receive", inbox.toString()));
    long sshd = far.startSshd(22).pid();
    far.shell("taskset -cp $1 $2", stage.bothCores(), "" + sshd);
    List<Copy> copies = workload.prepare(near.home(), stage.quick());
    stage.startIn(near, west, List.of(stage.weft(), "ping", "--wait=30s", "far.east")).finish();
    Setup setup = new Setup(near, west, far, inbox, receiver.handle().pid(), sshd);
    return copies.stream().<Row.Probe>map(copy -> _ -> measure(stage, setup, copy)).toList();
  }

  private static Map<String, Double> measure(BenchEnvironment stage, Setup setup, Copy copy)
      throws IOException, InterruptedException {
    String name = String.valueOf(copy.source.getFileName());
    boolean tar = copy.series.equals(TAR);
    List<String> command =
        tar
            ? List.of(
                "sh",
                "-c",
                "tar -C \"$1\" -cf - \"$2\" | ssh \"$3\" \"tar -C '$4' -xf - && sync\"",
                "sh",
                setup.near.home().toString(),
                name,
                setup.far.address(),
                setup.inbox.toString())
            : List.of(stage.weft(), "send", copy.source.toString(), "far.east");
    setup.far.shell("sync");
    CpuTime receiving = CpuTime.start(List.of(tar ? setup.sshd : setup.receiver));
    CpuTime all = CpuTime.start(List.of(ProcessHandle.current().pid()));
    long start = System.nanoTime();
    stage.startIn(setup.near, setup.variables, command).finish();
    long nanos = System.nanoTime() - start;
    Map<String, Double> figures =
        Map.of(
            copy.series,
            nanos / 1e9,
            copy.series + CPU,
            (double) all.nanos() / copy.bytes,
            copy.series + RECEIVER_CPU,
            receiving.nanos() / 1e9);
    // Small files are moved away, since ext4 is slow to create files among newly freed inodes.
    setup.far.shell(
        """
        diff -rq "$1" "$2"
        if [ -f "$2" ]; then rm "$2"; else mv "$2" "$(mktemp -d)"; fi
        """,
        copy.source.toString(),
        setup.inbox.resolve(name).toString());
    return figures;
  }
}
