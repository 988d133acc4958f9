package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_LEAST;

import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import io.weft.bench.Worker.Work;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Measures compression on a slow link, where it should gain, and on data that does not shrink. */
final class CompressionRows {

  private static final String PLAIN = "tls/tcp";
  private static final String ZSTD = "zstd/" + PLAIN;
  private static final String AUTO = "zstd:level=auto/";

  private CompressionRows() {}

  static Row slowLink() {
    String text = "100 Mbit/s, source text, `%s`";
    return new Row(
        "zstd-slow",
        2,
        List.of(
            slow(PLAIN, Work.TEXT),
            slow(ZSTD, Work.TEXT),
            slow(AUTO + PLAIN, Work.TEXT),
            slow(PLAIN, Work.BULK),
            slow(ZSTD, Work.BULK)),
        List.of(
            against(PLAIN, ZSTD, Work.TEXT, text, "MB/s", 3),
            against(PLAIN, AUTO + PLAIN, Work.TEXT, text, "MB/s", 3),
            against(PLAIN, ZSTD, Work.BULK, "100 Mbit/s, random bytes, `%s`", "MB/s", 0.97)));
  }

  static Row loopback() {
    List<Probe> probes = new ArrayList<>();
    List<Target> targets = new ArrayList<>();
    for (String plain : List.of("tcp", PLAIN)) {
      probes.add(paired(plain, AUTO + plain));
      targets.add(against(plain, AUTO + plain, Work.TEXT, "loopback, text, `%s`", "GB/s", 0.9));
    }
    return new Row("zstd-auto", Integer.MAX_VALUE, probes, targets);
  }

  private static Target against(
      String plain, String assembly, Work work, String title, String unit, double limit) {
    return new Target(
        title.formatted(assembly),
        unit,
        series(assembly, work),
        series(plain, work),
        AT_LEAST,
        limit);
  }

  private static String series(String assembly, Work work) {
    return "`" + assembly + "`, " + (work == Work.TEXT ? "text" : "random");
  }

  private static Probe paired(String one, String other) {
    return stage -> {
      try (ChildProcess server =
              startPaired(stage, stage.cores().server(), Worker.SERVE, one, other);
          ChildProcess client =
              startPaired(stage, stage.cores().client(), server.firstLine(), one, other)) {
        String[] figures = client.finish().strip().split(" ", -1);
        server.finish();
        return Map.of(
            series(one, Work.TEXT),
            Double.parseDouble(figures[0]),
            series(other, Work.TEXT),
            Double.parseDouble(figures[1]));
      }
    };
  }

  private static ChildProcess startPaired(
      BenchEnvironment stage, int core, String peer, String one, String other) throws IOException {
    List<String> command = stage.javaRunning(PairedWorker.class);
    command.addAll(List.of("" + core, "" + stage.quick(), peer, one, other));
    return stage.start(command);
  }

  private static Probe slow(String assembly, Work work) {
    return stage -> {
      try (Lab lab = stage.openLab(Duration.ZERO)) {
        LabSite site = lab.site("west", SiteKind.OPEN);
        LabHost sender = site.host("sender");
        sender.shell("tc qdisc add dev eth0 root tbf rate 100mbit burst 64kb latency 50ms");
        Map<String, String> ticket = Map.of("WEFT_TICKET", new LabGrid(lab).ticket("west"));
        ChildProcess server =
            stage.startIn(
                site.host("receiver"), ticket, stage.worker(assembly, work, Worker.SERVE));
        ChildProcess client =
            stage.startIn(sender, ticket, stage.worker(assembly, work, server.firstLine()));
        return Map.of(series(assembly, work), 1000 * Double.parseDouble(client.finish()));
      }
    };
  }

  /** Real text, and the same on every machine: this checkout's main sources. */
  static byte[] text() throws IOException {
    Path checkout = Path.of(System.getProperty("weft.checkout", "."));
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try (Stream<Path> files = Files.walk(checkout)) {
      for (Path file : files.filter(CompressionRows::isSource).sorted().toList()) {
        text.write(Files.readAllBytes(file));
      }
    }
    if (text.size() < BulkTransfer.WRITE_BYTES) {
      throw new IOException(checkout + " has less than 1 MiB of sources");
    }
    return text.toByteArray();
  }

  private static boolean isSource(Path file) {
    return file.toString().endsWith(".java") && file.toString().contains("/src/main/");
  }
}
