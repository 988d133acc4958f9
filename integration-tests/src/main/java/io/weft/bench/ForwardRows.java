package io.weft.bench;

import static io.weft.bench.NativePeers.words;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Target;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Small messages and short connections through {@code weft forward} and {@code ssh -L}, with no
 * delay. Both tunnels are set up once, and each round gives each a short turn at every work.
 */
final class ForwardRows {
  private static final String WEFT = "Weft";
  private static final String SSH = "`ssh -L` with aes128-gcm";
  private static final int ECHO_PORT = 5201;
  private static final int HTTP_PORT = 5202;
  private static final int TURN_MILLIS = 200;

  /** For the JIT compilers. */
  private static final int WARM_UP_MILLIS = 4000;

  private static final Pattern REQUESTS = Pattern.compile("(\\d+) requests in");

  private static final String NGINX =
      """
      daemon off;
      master_process off;
      pid nginx.pid;
      events {}
      http {
        access_log off;
        keepalive_requests 1000000;
        server { listen 127.0.0.1:%s; return 200 "%s"; }
      }
      """
          .formatted(HTTP_PORT, "x".repeat(1024));

  private enum Work {
    ROUND_TRIP("64 B round trip", 1),
    CONNECT("connect and first echo", 1.5),
    HTTP_NEW("CPU for an HTTP request on a new connection", 2),
    HTTP_KEPT("CPU for an HTTP request with keep-alive", 2);

    private final String title;
    private final double limit;

    Work(String title, double limit) {
      this.title = title;
      this.limit = limit;
    }

    String series(String contender) {
      return contender + Samples.PART + this;
    }
  }

  /** A tunnel's two local ports, and the processes at both of its ends. */
  private record Tunnel(String name, int echoPort, int httpPort, List<Long> pids) {}

  private record Setup(LabHost near, LabProcess client) {}

  private ForwardRows() {}

  static List<Row> rows() {
    return List.of(
        row("forward", "between sites", false), row("forward-lan", "inside a site", true));
  }

  private static Row row(String name, String where, boolean oneSite) {
    List<Target> targets = new ArrayList<>();
    for (Work work : Work.values()) {
      String title = "`forward` " + where + ", " + work.title;
      targets.add(
          new Target(title, "µs", work.series(WEFT), work.series(SSH), AT_MOST, work.limit));
    }
    return LabProbe.row(name, (stage, lab) -> open(stage, lab, oneSite), targets);
  }

  private static List<Row.Probe> open(BenchEnvironment stage, Lab lab, boolean oneSite)
      throws IOException, InterruptedException {
    LabSite east = lab.site("east", SiteKind.OPEN);
    LabHost far = east.host("far");
    LabHost near = (oneSite ? east : lab.site("west", SiteKind.NAT)).host("near");
    List<String> echo = stage.javaRunning(EchoWorker.class);
    echo.addAll(words("serve 127.0.0.1 " + ECHO_PORT));
    stage.startIn(far, Map.of(), echo);
    Files.writeString(far.home().resolve("nginx.conf"), NGINX);
    stage.startIn(far, Map.of(), words("nginx -e stderr -c nginx.conf -p " + far.home() + "/"));
    LabProcess client = stage.talkTo(near, Map.of(), stage.javaRunning(EchoWorker.class));
    Tunnel weft = weft(stage, new LabGrid(lab), near, far);
    Tunnel ssh = ssh(stage, near, far);
    far.awaitListening(ECHO_PORT);
    far.awaitListening(HTTP_PORT);
    Setup opened = new Setup(near, client);
    List<Tunnel> tunnels = List.of(weft, ssh);
    for (Tunnel tunnel : tunnels) {
      near.awaitListening(tunnel.echoPort);
      near.awaitListening(tunnel.httpPort);
    }
    if (!stage.quick()) {
      client.ask(EchoWorker.WARM_UP + " 127.0.0.1 " + weft.echoPort + " " + 2 * WARM_UP_MILLIS);
      measure(stage, opened, weft, Work.HTTP_NEW, WARM_UP_MILLIS);
      measure(stage, opened, weft, Work.CONNECT, WARM_UP_MILLIS);
      measure(stage, opened, weft, Work.ROUND_TRIP, WARM_UP_MILLIS / 4);
      measure(stage, opened, weft, Work.HTTP_KEPT, WARM_UP_MILLIS / 4);
    }
    List<Row.Probe> turns = new ArrayList<>();
    for (Work work : Work.values()) {
      for (Tunnel tunnel : tunnels) {
        turns.add(
            _ ->
                Map.of(
                    work.series(tunnel.name), measure(stage, opened, tunnel, work, TURN_MILLIS)));
      }
    }
    return turns;
  }

  private static Tunnel weft(BenchEnvironment stage, LabGrid grid, LabHost near, LabHost far)
      throws IOException {
    String expose =
        "expose --name far echo 127.0.0.1:%s http 127.0.0.1:%s".formatted(ECHO_PORT, HTTP_PORT);
    return new Tunnel(
        WEFT,
        5211,
        5212,
        List.of(
            start(stage, grid, far, expose),
            start(stage, grid, near, "forward 5211 far.east:echo"),
            start(stage, grid, near, "forward 5212 far.east:http")));
  }

  private static long start(BenchEnvironment stage, LabGrid grid, LabHost host, String arguments)
      throws IOException {
    List<String> command = new ArrayList<>(List.of(stage.weft()));
    command.addAll(words(arguments));
    String ticket = grid.ticket(Objects.requireNonNull(host.site()).name());
    return stage.startIn(host, Map.of("WEFT_TICKET", ticket), command).handle().pid();
  }

  private static Tunnel ssh(BenchEnvironment stage, LabHost near, LabHost far) throws IOException {
    long server = far.startSshd(22).pid();
    far.shell("taskset -cp $1 $2", stage.bothCores(), "" + server);
    String command =
        "ssh -N -c aes128-gcm@openssh.com -L 5221:127.0.0.1:%s -L 5222:127.0.0.1:%s %s"
            .formatted(ECHO_PORT, HTTP_PORT, far.address());
    long client = stage.startIn(near, Map.of(), words(command)).handle().pid();
    return new Tunnel(SSH, 5221, 5222, List.of(server, client));
  }

  private static double measure(
      BenchEnvironment stage, Setup setup, Tunnel tunnel, Work work, int millis)
      throws IOException, InterruptedException {
    String echo = " 127.0.0.1 " + tunnel.echoPort + " " + millis;
    return switch (work) {
      case ROUND_TRIP -> Double.parseDouble(setup.client.ask(EchoWorker.ROUND_TRIP + echo));
      case CONNECT -> Double.parseDouble(setup.client.ask(EchoWorker.CONNECT + echo));
      case HTTP_NEW -> requestCpuMicros(stage, setup.near, tunnel, "close", millis);
      case HTTP_KEPT -> requestCpuMicros(stage, setup.near, tunnel, "keep-alive", millis);
    };
  }

  /** The shortest duration that wrk takes is a second, so an interrupt ends its turn. */
  private static double requestCpuMicros(
      BenchEnvironment stage, LabHost near, Tunnel tunnel, String connection, int millis)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            words(
                "timeout --preserve-status -s INT %s wrk -t1 -c16 -d60s http://127.0.0.1:%s/ -H"
                    .formatted(millis / 1e3, tunnel.httpPort)));
    command.add("Connection: " + connection);
    CpuTime cpu = CpuTime.start(tunnel.pids);
    ChildProcess wrk = stage.startIn(near, Map.of(), command);
    String report = wrk.finish();
    long nanos = cpu.nanos();
    Matcher requests = REQUESTS.matcher(report);
    if (!requests.find() || report.contains("Socket errors") || report.contains("Non-2xx")) {
      throw wrk.failure("saw requests through " + tunnel.name + " fail");
    }
    return nanos / 1e3 / Math.max(1, Long.parseLong(requests.group(1)));
  }
}
