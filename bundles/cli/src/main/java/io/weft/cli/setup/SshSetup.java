package io.weft.cli.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.authority.Authority;
import io.weft.authority.PrivateFiles;
import io.weft.cli.setup.RemoteShell.Input;
import io.weft.cli.shell.Terminal;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.ssh.SshLogin;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.trust.Ticket;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Sets up, repairs and stops a personal grid whose rendezvous runs on an SSH host. Each step looks
 * at what is there and can be repeated, and all of them use one login.
 */
public final class SshSetup implements Closeable {
  /** How long another login node may take to see that a file on NFS has gone. */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(70);

  private static final String ANSWER_SECONDS = "5";

  /**
   * What was set up.
   *
   * @param command how to call Weft on the host
   */
  public record Outcome(
      Path grid,
      String owner,
      Path ticket,
      Path siteFile,
      List<InetSocketAddress> rendezvous,
      String command) {}

  /**
   * A rendezvous that answers.
   *
   * @param viaLogin its address for this machine
   * @param all its addresses for the host's compute nodes
   */
  private record Server(InetSocketAddress viaLogin, List<InetSocketAddress> all) {
    static Server of(InetSocketAddress answering, RemoteFacts facts) {
      List<InetSocketAddress> all = facts.rendezvous();
      // A name that its own node cannot reach is the least likely to work elsewhere.
      if (all.size() > 1 && !answering.equals(all.getFirst())) {
        all = Stream.concat(all.stream().skip(1), Stream.of(all.getFirst())).toList();
      }
      return new Server(answering, all);
    }
  }

  private final String host;
  private final DefaultFiles defaults;
  private final SshLogin login;
  private final RemoteShell remote;

  /** Reads the site file and the policy, and does not log in yet. */
  public SshSetup(String host, Engine engine) throws ConfigException {
    if (host.isBlank()) {
      throw new ConfigException("--ssh is empty: give it a host, as in me@login");
    }
    this.host = host;
    this.defaults = new DefaultFiles(System.getenv(), engine);
    this.login = new SshLogin(defaults.login(host));
    this.remote = new RemoteShell(login::session, host);
  }

  /**
   * Sets the grid up, or repairs it.
   *
   * @param named the grid's folder, or nothing for {@code grid} in the configuration folder
   */
  public Outcome init(Optional<Path> named) throws IOException, InterruptedException {
    Path usual = defaults.folder().resolve("grid");
    Path folder = named.orElse(usual).toAbsolutePath().normalize();
    Files.createDirectories(defaults.folder());
    try (FileChannel lock = PrivateFiles.open(defaults.folder().resolve("init.lock"))) {
      if (lock.tryLock() == null) {
        throw new IOException(
            "another \"weft init --ssh\" is running here: wait until it has ended");
      }
      String mark = UUID.randomUUID().toString();
      lock.write(UTF_8.encode(mark));
      lock.force(false);
      PersonalGrid grid = new PersonalGrid(folder);
      defaults.check(host, grid);
      Distribution distribution = new Distribution(System.getProperty("java.class.path"));
      String build = distribution.build();
      RemoteFacts found = remote.call(Input.NONE, "inspect", build);
      if (found.is("lock", mark)) {
        throw new ConfigException(
            "%s shares %s with this machine, so the two cannot have different default tickets. Run this from another machine, or make a grid with \"weft init DIR --rendezvous HOST:PORT\""
                .formatted(host, defaults.folder()));
      }
      checkRemoteTicket(found, grid);
      String weft = chooseWeft(found, distribution, build);

      Authority authority = grid.openOrCreate(System.getProperty("user.name", ""));
      if (!Files.exists(usual, LinkOption.NOFOLLOW_LINKS)) {
        Files.createSymbolicLink(usual, folder); // A later run then needs no DIR.
      }
      Server server = ensureRendezvous(found, weft, authority);
      authority = authority.moveTo(List.of(server.viaLogin()));
      PersonalGrid.Tickets tickets = grid.tickets(authority);
      String hostTicket = grid.fileText(tickets.host().withRendezvous(server.all()));
      RemoteFacts finished = remote.call(text(hostTicket), "finish", weft);
      Optional<String> former = defaults.host().filter(other -> !other.equals(host));
      defaults.write(
          host, grid, grid.fileText(tickets.own().withRendezvous(List.of(server.viaLogin()))));
      if (former.isPresent()) {
        Terminal.note(
            "This machine now uses %s in place of %s. If that is another cluster, its nodes are out of reach, and \"weft down --ssh %s\" stops its rendezvous."
                .formatted(host, former.get(), Text.shellWord(former.get())));
      }
      return new Outcome(
          folder,
          tickets.own().credential().owner(),
          defaults.ticket(),
          defaults.siteFile(),
          server.all(),
          finished.find("on-path").isPresent() ? "weft" : finished.get("command"));
    }
  }

  private void checkRemoteTicket(RemoteFacts found, PersonalGrid grid) throws IOException {
    Optional<String> file = found.find("ticket");
    if (file.isPresent() && !grid.wrote(found.get("ticket-digest"))) {
      throw new ConfigException(
          "%s on %s is a ticket that this set-up did not write, and stays as it is. Move it away, give it to commands with --ticket, and run this again. If another of your machines has set %2$s up, make a ticket for this one there with \"weft invite\""
              .formatted(file.get(), host));
    }
  }

  /** Returns the path of a command of this version on the host, and installs one if need be. */
  private String chooseWeft(RemoteFacts found, Distribution distribution, String build)
      throws IOException, InterruptedException {
    String version = "weft " + Distribution.version();
    if (found.is("other-version", version)) {
      return found.get("other");
    }
    if (found.find("other").isPresent()) {
      Terminal.note(
          "%s on %s is not %s, so this grid cannot use it"
              .formatted(found.get("other"), host, version));
    }
    if (found.find("installed").isPresent()) {
      return found.get("installed");
    }
    String platform = found.get("platform");
    boolean same = platform.equals(Distribution.platform());
    Terminal.note("Installing " + version + " on " + host);
    Optional<RemoteFacts> copy =
        distribution.copyTo(archive -> remote.call(archive, "install", build), same);
    Optional<String> installed = copy.flatMap(facts -> facts.find("installed"));
    if (installed.isPresent()) {
      return installed.get();
    }
    String why =
        copy.isEmpty()
            ? "this one runs neither from an archive nor from a checkout"
            : "it does not run there (" + copy.get().get("problem") + ")";
    throw new IOException(
        "cannot copy Weft to %s, which is %s: %s. On %1$s, unpack the archive of %s for that platform and link its bin/weft into ~/.local/bin, or install a JDK 25. Then run this again"
            .formatted(host, platform, why, version));
  }

  /**
   * Keeps a rendezvous that answers, even on another login node, so that jobs are not disturbed.
   */
  private Server ensureRendezvous(RemoteFacts found, String weft, Authority authority)
      throws IOException, InterruptedException {
    RendezvousProbe probe = new RendezvousProbe(login, authority.publisherTicket());
    if (found.is("running", weft)) {
      Optional<InetSocketAddress> answering = probe.find(candidates(found));
      if (answering.isPresent()) {
        return Server.of(answering.get(), found);
      }
    }
    RemoteFacts started =
        remote.call(text(authority.rendezvousTicket().encode() + "\n"), "start", weft);
    try {
      return Server.of(probe.firstAnswering(candidates(started)), started);
    } catch (IOException e) {
      remote.call(Input.NONE, "stop", "0");
      throw e;
    }
  }

  /** Loopback comes last, since it leads elsewhere on another login node. */
  private static List<InetSocketAddress> candidates(RemoteFacts facts) {
    List<InetSocketAddress> addresses = facts.rendezvous();
    return Stream.concat(
            addresses.stream(),
            addresses.stream()
                .limit(1)
                .map(any -> InetSocketAddress.createUnresolved("localhost", any.getPort())))
        .toList();
  }

  private static Input text(String text) {
    return out -> out.write(text.getBytes(UTF_8));
  }

  /** Stops the rendezvous on whichever login node it runs, and returns whether one was running. */
  public boolean stop() throws IOException, InterruptedException {
    RemoteFacts facts = remote.call(Input.NONE, "stop", ANSWER_SECONDS);
    boolean stopped = facts.find("stopped").isPresent();
    // Another node has not confirmed it. It has rebooted, or has not seen the request yet.
    List<InetSocketAddress> unconfirmed = facts.rendezvous();
    if (unconfirmed.isEmpty()) {
      return stopped;
    }
    if (!Files.exists(defaults.ticket())) {
      throw new IOException(
          "the rendezvous on %s has been told to stop, but has not confirmed it, and there is no ticket here to check with"
              .formatted(facts.get("node")));
    }
    RendezvousProbe probe = new RendezvousProbe(login, Ticket.load(defaults.ticket().toString()));
    Deadline deadline = Deadline.after(STOP_TIMEOUT);
    while (probe.find(unconfirmed).isPresent()) {
      if (deadline.expired()) {
        throw new IOException(
            "the rendezvous on %s still runs: log in to that node, and end it"
                .formatted(facts.get("node")));
      }
      stopped = true;
      Threads.sleep(Duration.ofSeconds(2));
    }
    return stopped;
  }

  @Override
  public void close() {
    login.close();
  }
}
