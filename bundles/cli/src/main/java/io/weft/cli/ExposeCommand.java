package io.weft.cli;

import io.weft.cli.agent.Agent;
import io.weft.cli.exec.ChildProcess;
import io.weft.cli.forward.ExposedProgram;
import io.weft.cli.forward.Exposer;
import io.weft.cli.forward.Forwarding;
import io.weft.cli.forward.ProgramCommand;
import io.weft.cli.forward.ServiceTarget;
import io.weft.cli.forward.SocketAddresses;
import io.weft.cli.shell.Terminal;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    description = {
      "Publish a local port, a Unix socket or a program as a service.",
      "Nodes of the same site or owner may connect, and those of --allow. To be reached"
          + " through 'weft proxy', the service must be a number. Clients wait for a server that is"
          + " still starting: for 30 s, or as long as --wait says.",
      "With -- PROGRAM, it replaces {port} or {socket} in the arguments by a private address, starts"
          + " the program, is ready when that listens, and ends with it and with its status."
    },
    customSynopsis = {
      "weft expose [OPTIONS] SERVICE HOST:PORT|unix:PATH...",
      "       weft expose [OPTIONS] SERVICE -- PROGRAM [ARG...]"
    },
    footer = {
      "  weft expose http localhost:8000 --name web",
      "  weft expose 80 localhost:8000 22 localhost:22 --name web",
      "  weft expose postgres unix:/run/postgresql/.s.PGSQL.5432 --name store",
      "  weft expose lab --name job -- jupyter notebook --no-browser --sock {socket}"
    })
final class ExposeCommand extends Subcommand implements Subcommand.Joining {
  @Parameters(
      arity = "1..*",
      hideParamSyntax = true,
      paramLabel = "SERVICE HOST:PORT|unix:PATH",
      description =
          "The service's name or number, and the address to which each connection is forwarded. More pairs may follow.")
  List<String> words = new ArrayList<>();

  @Mixin JoinOptions options = new JoinOptions();

  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  CommandSpec spec;

  @Override
  int run() throws IOException, InterruptedException {
    List<String> arguments = spec.commandLine().getParseResult().originalArgs();
    int delimiter = arguments.indexOf("--");
    int before = delimiter < 0 ? 0 : words.size() - (arguments.size() - delimiter - 1);
    // A -- before all other words only ends the options.
    if (before == 0) {
      return exposeAddresses();
    }
    if (before > 1 || words.size() == 1) {
      throw new IllegalArgumentException("write one SERVICE before the --, and a PROGRAM after it");
    }
    String service = ServiceTarget.checkOffered(words.getFirst());
    ArgumentBytes bytes = new ArgumentBytes();
    List<byte[]> command = new ArrayList<>();
    for (String word : words.subList(1, words.size())) {
      command.add(bytes.of(word));
    }
    return exposeProgram(service, new ProgramCommand(command));
  }

  private int exposeAddresses() throws IOException, InterruptedException {
    if (words.size() % 2 != 0) {
      throw new IllegalArgumentException(
          "the service \"%s\" lacks its HOST:PORT or unix:PATH, or -- PROGRAM"
              .formatted(words.getLast()));
    }
    Map<String, SocketAddress> services = new LinkedHashMap<>();
    for (int i = 0; i < words.size(); i += 2) {
      if (services.put(words.get(i), SocketAddresses.toDial(words.get(i + 1))) != null) {
        throw new IllegalArgumentException("the service \"" + words.get(i) + "\" is given twice");
      }
    }
    try (Agent agent = new Agent(options.joinAsForwarder())) {
      Forwarding forwarding = forwarding(agent);
      for (Map.Entry<String, SocketAddress> service : services.entrySet()) {
        forwarding.expose(service.getKey(), service.getValue(), options.givenWait());
      }
      services.forEach((service, address) -> ready(agent, service, SocketAddresses.text(address)));
      agent.await();
    }
    return DONE;
  }

  /** It joins first, so that a bad ticket or name starts no program. */
  private int exposeProgram(String service, ProgramCommand command)
      throws IOException, InterruptedException {
    try (Agent agent = new Agent(options.joinAsForwarder())) {
      Forwarding forwarding = forwarding(agent);
      int status;
      try (ExposedProgram program = ExposedProgram.start(command, Terminal::error)) {
        var _ = program.status().whenComplete((_, _) -> agent.stop());
        if (!program.awaitListening()) {
          Terminal.error("the program ended before it listened on " + program.backend());
          // A program that has put itself in the background exits with 0, but nothing was served.
          return Math.max(program.status().join(), FAILED);
        }
        try (Exposer _ = forwarding.expose(service, program.backend())) {
          ready(agent, service, program.backend().toString());
          agent.await();
        }
        status = program.status().join();
      }
      return deliver(agent, status);
    } catch (ChildProcess.StartException e) {
      Terminal.error(Text.reason(e));
      return e.status();
    }
  }

  /** Waits until the program's last bytes have arrived. A loss turns success into a failure. */
  private static int deliver(Agent agent, int status) {
    try {
      agent.close();
      return status;
    } catch (IOException e) {
      Terminal.error(Text.reason(e));
      return status == DONE ? FAILED : status;
    }
  }

  private static Forwarding forwarding(Agent agent) {
    return agent.host("forwarding", new Forwarding(agent.node(), Terminal::error));
  }

  private static void ready(Agent agent, String service, String address) {
    Terminal.note(
        "%s:%s is ready, and forwards to %s".formatted(agent.node().name(), service, address));
  }
}
