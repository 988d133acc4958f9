package io.weft.bench;

import static io.weft.bench.NativePeers.words;

import io.weft.bench.MpiRows.Job;
import io.weft.bench.MpiRows.Work;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One Open MPI binary with and without {@code weft run}, as a plain user, on one host or on two of
 * one LAN. The two take turns in one lab, since the target is smaller than the noise of the cores.
 */
final class RunMpiRows {
  private static final String WEFT = "Weft";
  private static final String PLAIN = "without Weft";
  private static final int TURNS = 4;
  private static final double WARM_UP_SECONDS = 1.5;
  private static final int SSH_PORT = 2222;

  /** Less than the stream of the shortest run, and more than a job's control traffic. */
  private static final long BULK_BYTES = 16 << 20;

  private static final List<Work> WORKS =
      List.of(
          new Work("pingpong-8", "8 B, one way", 1.03), new Work("stream-1m", "1 MiB sends", 0.97));

  private final BenchEnvironment stage;
  private final TwoSites sites;
  private final Job job;
  private final LabUser first;
  private final LabUser second;
  private final Path program;

  private RunMpiRows(BenchEnvironment stage, TwoSites sites, Job job)
      throws IOException, InterruptedException {
    this.stage = stage;
    this.sites = sites;
    this.job = job;
    first = sites.user("alice", "n1.lyon");
    second = job.link().equals("shm") ? first : sites.user("alice", "n2.lyon");
    program = Files.copy(MpiRows.nativeLoops(stage), sites.bin().resolve("mpi-loops"));
  }

  static List<Row> rows() {
    return List.of(row("run-host", "shm", "one host"), row("run-lan", "tcp", "one LAN"));
  }

  private static Row row(String name, String link, String place) {
    Job job = new Job(link, 2, WORKS);
    String prefix = "Open MPI under `weft run`, " + place + ", ";
    return new Row(
        name,
        5,
        List.of(
            stage -> {
              try (TwoSites sites = stage.openTwoSites()) {
                return new RunMpiRows(stage, sites, job).takeTurns();
              }
            }),
        WORKS.stream().map(work -> work.target(prefix, WEFT, PLAIN, work.limit())).toList());
  }

  private boolean onLan() {
    return !second.equals(first);
  }

  /** Returns the median turn of each series. */
  private Map<String, Double> takeTurns() throws IOException, InterruptedException {
    if (onLan()) {
      startSshd();
    }
    Samples turns = new Samples();
    List<String> contenders = new ArrayList<>(List.of(WEFT, PLAIN));
    for (int turn = 0; turn < (stage.quick() ? 1 : TURNS); turn++) {
      for (String contender : contenders) {
        turns.add(MpiRows.figures(job, contender, checkedRun(contender)));
      }
      Collections.reverse(contenders);
    }
    Map<String, Double> medians = new HashMap<>();
    for (String contender : contenders) {
      for (Work work : WORKS) {
        medians.put(work.series(contender), Samples.median(turns.sorted(work.series(contender))));
      }
    }
    return medians;
  }

  private String checkedRun(String contender) throws IOException, InterruptedException {
    try (PacketCounter loopback = TwoSites.countLoopback(first.host());
        PacketCounter lan = first.host().countSent("oifname eth0")) {
      String output = contender.equals(WEFT) ? underWeft() : withoutWeft();
      if (loopback.bytes() > BULK_BYTES || (lan.bytes() > BULK_BYTES) != onLan()) {
        throw new IOException(
            "%s: the ranks took another path, with %s bytes on loopback and %s on the LAN"
                .formatted(contender, loopback.bytes(), lan.bytes()));
      }
      return output;
    }
  }

  private String underWeft() throws IOException, InterruptedException {
    if (!onLan()) {
      return launch(words("weft run --job bench --slots 2 --hosts 1 -- mpirun.openmpi"));
    }
    try (ChildProcess serving =
        stage.startAs(sites, second, words("weft run --job bench --slots 1 --serve"))) {
      String output = launch(words("weft run --job bench --slots 1 --hosts 2 -- mpirun.openmpi"));
      serving.finish();
      return output;
    }
  }

  /** On a LAN, Open MPI then needs ssh, and must be told to avoid the decoy interfaces. */
  private String withoutWeft() throws IOException, InterruptedException {
    if (!onLan()) {
      return launch(words("mpirun.openmpi --host localhost:2"));
    }
    List<String> mpirun =
        new ArrayList<>(
            words(
                "mpirun.openmpi --host n1,n2 --mca btl_tcp_if_include eth0"
                    + " --mca oob_tcp_if_include eth0 --mca plm_rsh_agent"));
    mpirun.add(
        "ssh -F none -i key -p %s -o StrictHostKeyChecking=no -o UserKnownHostsFile=known_hosts"
            .formatted(SSH_PORT));
    return launch(mpirun);
  }

  private void startSshd() throws IOException {
    String keygen = "ssh-keygen -q -t ed25519 -N '' -f key; cat key.pub";
    Path authorized = second.write("authorized", sites.shell(first, keygen));
    sites.shell(second, keygen);
    String sshd =
        "/usr/sbin/sshd -D -e -f /dev/null -o PidFile=none -o StrictModes=no -p %s -h %s -o %s"
            .formatted(SSH_PORT, second.home().resolve("key"), "AuthorizedKeysFile=" + authorized);
    stage.startAs(sites, second, words(sshd));
    second.host().awaitListening(SSH_PORT);
  }

  /** The lab's hosts share their cores, so Open MPI would bind both ranks to the first. */
  private String launch(List<String> mpirun) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(mpirun);
    command.addAll(words("--bind-to none"));
    command.addAll(rankOn(stage.cores().server()));
    command.add(":");
    command.addAll(rankOn(stage.cores().client()));
    try (ChildProcess launcher = stage.startAs(sites, first, command)) {
      return launcher.finish();
    }
  }

  private List<String> rankOn(int core) {
    List<String> start = List.of("-n", "1", "taskset", "-c", "" + core, program.toString());
    return MpiRows.withLoops(stage, job, WARM_UP_SECONDS, start);
  }
}
