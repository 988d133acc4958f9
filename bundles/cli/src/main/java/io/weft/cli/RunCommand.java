package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Node;
import io.weft.NodeConfig;
import io.weft.cli.agent.Agent;
import io.weft.cli.forward.Bridges;
import io.weft.cli.job.DeathReporter;
import io.weft.cli.job.Invocation;
import io.weft.cli.job.JobHost;
import io.weft.cli.job.JobLauncher;
import io.weft.cli.job.JobSpec;
import io.weft.cli.job.LocalRun;
import io.weft.cli.job.ServingPart;
import io.weft.cli.job.UsableCores;
import io.weft.cli.job.UserProgram;
import io.weft.cli.vnet.RunFolder;
import io.weft.cli.vnet.VirtualNetwork;
import io.weft.mpi.job.JobAccess;
import io.weft.mpi.job.JobNode;
import io.weft.mpi.job.LauncherTask;
import io.weft.mpi.job.ProcessExit;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    customSynopsis = {
      "weft run [OPTIONS] -- PROGRAM [ARG...]",
      "       weft run --job NAME [OPTIONS] --serve",
      "       weft run --job NAME [OPTIONS] --hosts N -- PROGRAM [ARG...]"
    },
    description = {
      "Run an unmodified program on a network of all nodes.",
      "Its host name is NAME-SITE, and each TCP port on which it listens is the service of that"
          + " number, open to its owner, its job and --allow, but not to its site. A job has one 'weft run' on each host. They wait for each other as long as"
          + " --wait says, or 2 minutes. It exits with the program's status, and needs Linux."
    },
    footer = {
      "  weft run --name web -- python3 -m http.server 8000",
      "  weft run -- curl http://web.lyon.weft:8000/",
      "  weft run --job sim --serve",
      "  weft run --job sim --hosts 2 -- mpirun -n 64 ./ocean"
    })
final class RunCommand extends Subcommand implements Subcommand.Joining {
  /** A dead part may be noticed only after 6 s, and the job has to end within 10 s. */
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(1);

  @Parameters(
      paramLabel = "PROGRAM [ARG...]",
      hideParamSyntax = true,
      description = "The program and its arguments.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--job",
      paramLabel = "NAME",
      order = 10,
      description =
          "The job that this is a part of. Its parts connect directly on one LAN. Without --serve"
              + " or --hosts, each starts and ends on its own.")
  @Nullable String job;

  @Option(
      names = "--serve",
      order = 11,
      description = "Offer this host to the job, and let its launcher run commands here.")
  boolean serve;

  @Option(
      names = "--hosts",
      paramLabel = "N",
      order = 12,
      description =
          "Launch the job: start the program once N hosts, this one included, have joined. Under"
              + " srun the first task launches, and the others serve.")
  @Nullable Integer hosts;

  @Option(
      names = "--slots",
      paramLabel = "K",
      order = 13,
      description = "How many ranks this host takes. Default: the cores that it may use.")
  @Nullable Integer slots;

  @Option(
      names = JobAccess.OPTION,
      paramLabel = "OWNERS",
      order = 14,
      description =
          "Other owners whose parts may be in the job. Both ends need it. Default: WEFT_JOB_WITH.")
  List<String> with = new ArrayList<>();

  @Mixin JoinOptions options = new JoinOptions();

  @Override
  CommandLine parser() {
    return super.parser().setStopAtPositional(true);
  }

  @Override
  int run() throws IOException {
    checkUsage();
    Optional<String> name = jobName();
    RunFolder.checkInstalled();
    Invocation invocation = Invocation.current();
    if (name.isEmpty() || (!serve && hosts == null)) {
      return runOnAgent(invocation, run -> run.run(program(invocation)));
    }

    JobSpec spec = jobSpec(name.get());
    Optional<LauncherTask> task = LauncherTask.of(invocation.variables());
    int index = task.map(LauncherTask::index).orElse(0);
    NodeConfig config = options.builder().config();
    Integer size = hosts;
    if (size == null || index > 0) {
      // All tasks have one command line, and so one --name.
      if (config.name().isPresent() && task.isPresent() && task.get().count() != 1) {
        options.name = JobNode.name(config, Integer.toString(index));
      }
      return runOnAgent(
          invocation,
          run -> {
            try (DeathReporter _ = new DeathReporter(run.node(), invocation, options.variables())) {
              return new ServingPart(spec, run, options.auditLog()).run();
            }
          });
    }

    // The other parts find the launcher by a tag in a node's name. The name that the user chose
    // is the program's host name, so the tag then goes on a second node.
    String tagged = JobNode.name(config, spec.newLauncherTag());
    if (config.name().isEmpty()) {
      options.name = tagged;
    }
    return runOnAgent(
        invocation,
        run -> {
          Node node = config.name().isEmpty() ? run.node() : options.builder().name(tagged).join();
          try (DeathReporter _ = new DeathReporter(node, invocation, options.variables())) {
            return new JobLauncher(spec, size, run).run(node, program(invocation));
          }
        });
  }

  private UserProgram program(Invocation invocation) throws ConfigException {
    ArgumentBytes arguments = new ArgumentBytes();
    List<byte[]> bytes = new ArrayList<>();
    for (String word : words) {
      bytes.add(arguments.of(word));
    }
    return new UserProgram(words.getFirst(), bytes, invocation);
  }

  private interface Role {
    int run(LocalRun run) throws IOException;
  }

  private int runOnAgent(Invocation invocation, Role role) throws IOException {
    NodeConfig config = options.builder().config();
    Agent agent = new Agent(options.joinAsForwarder());
    LocalRun.NetworkStarter starter =
        folder -> {
          Bridges bridges = agent.host("the program's streams", new Bridges(agent.node()));
          VirtualNetwork network = new VirtualNetwork(agent.node(), folder, bridges, jobName());
          agent.handle(VirtualNetwork.REQUEST, network::serve);
          agent.setKnownLabels(network::partWithLabel);
          agent.listen(folder.path(), config);
          return network;
        };
    int status;
    try (LocalRun run = new LocalRun(agent.node(), invocation, starter)) {
      status = role.run(run);
    }
    if (status == DONE) {
      agent.close();
    } else {
      // Closing the node could wait a long time for a part of the job that has died.
      ProcessExit.haltAfter(EXIT_TIMEOUT, status);
    }
    return status;
  }

  private Optional<String> jobName() {
    return Optional.ofNullable(job).map(JobSpec::checkName);
  }

  private JobSpec jobSpec(String name) throws ConfigException {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.putAll(options.variables());
    if (!with.isEmpty()) {
      variables.put(JobAccess.VARIABLE, String.join(";", with));
    }
    return new JobSpec(
        name,
        JobAccess.of(variables),
        slots != null ? slots : UsableCores.count(),
        JobNode.joinTimeout(variables));
  }

  private void checkUsage() throws ConfigException {
    boolean launched = serve || hosts != null;
    check(!(serve && hosts != null), "give either --serve or --hosts");
    check(!launched || job != null, "--serve and --hosts need --job NAME");
    check(
        launched || (slots == null && with.isEmpty()),
        "--slots and --with need --serve or --hosts");
    check(!serve || words.isEmpty(), "--serve takes no program: the part with --hosts starts it");
    check(serve || !words.isEmpty(), "name a program, as in: weft run -- PROGRAM [ARG...]");
    checkRange("--hosts", hosts, JobHost.MAX_HOSTS);
    checkRange("--slots", slots, JobHost.MAX_SLOTS);
  }

  private static void checkRange(String option, @Nullable Integer value, int max)
      throws ConfigException {
    check(
        value == null || (value >= 1 && value <= max),
        option + " must be from 1 to " + max + ", not " + value);
  }

  private static void check(boolean condition, String error) throws ConfigException {
    if (!condition) {
      throw new ConfigException(error);
    }
  }
}
