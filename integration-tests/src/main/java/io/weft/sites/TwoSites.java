package io.weft.sites;

import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.LabSite;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A lab for unmodified programs: the sites lyon and oslo, each behind a NAT. Both have the same
 * subnet and the hosts n1, n2 and so on, and every host has the same decoy interfaces. Programs run
 * as plain users, who have {@code weft} on their {@code PATH} and a default ticket whose owner is
 * their name.
 *
 * {@snippet :
 * try (TwoSites sites = new TwoSites()) {
 *   LabUser alice = sites.user("alice", "n1.lyon");
 *   sites.shell(alice, "weft run --name a -- hostname");
 * }
 * }
 */
public final class TwoSites implements Closeable {
  private static final int FIRST_UID = 61_000;

  private final Lab lab;
  private final LabGrid grid;
  private final Installation installation;
  private final LabSite lyon;
  private final LabSite oslo;

  // Guarded by this.
  private final Map<String, LabHost> hosts = new HashMap<>();
  private final Map<String, LabUser> users = new HashMap<>();
  private final Map<String, Integer> uids = new HashMap<>();

  /** Opens one whose links have no delay. */
  public TwoSites() throws IOException {
    this(Duration.ZERO);
  }

  /** Opens one with the delay of {@link Lab#open(Duration)}. */
  public TwoSites(Duration delay) throws IOException {
    lab = Lab.open(delay);
    try {
      lyon = lab.site("lyon", SiteKind.NAT);
      oslo = lab.site("oslo", SiteKind.NAT);
      grid = new LabGrid(lab);
      installation = new Installation(lab.hub());
    } catch (IOException | RuntimeException e) {
      lab.close();
      throw e;
    }
  }

  public Lab lab() {
    return lab;
  }

  public LabGrid grid() {
    return grid;
  }

  public LabSite lyon() {
    return lyon;
  }

  public LabSite oslo() {
    return oslo;
  }

  /** Returns the first folder of every user's {@code PATH}, in which a test may put programs. */
  public Path bin() {
    return installation.bin();
  }

  /**
   * Returns a host such as {@code n2.oslo}. It is made at the first call, after those with lower
   * numbers, so that hosts of one name have one address.
   */
  public synchronized LabHost host(String fullName) throws IOException {
    LabHost host = hosts.get(fullName);
    if (host != null) {
      return host;
    }
    if (!fullName.matches("n[1-9][0-9]?\\.(lyon|oslo)")) {
      throw new IllegalArgumentException(fullName + ": expected a name such as n1.lyon");
    }
    String[] parts = fullName.split("\\.", -1);
    List<LabHost> earlier = new ArrayList<>();
    for (int i = 1; i < Integer.parseInt(parts[0].substring(1)); i++) {
      earlier.add(host("n" + i + "." + parts[1]));
    }
    host = (parts[1].equals(lyon.name()) ? lyon : oslo).host(parts[0]);
    host.addDecoyInterfaces();
    // UCX would otherwise see one machine, and use shared memory between the sites.
    host.shell(
        """
        cat /proc/sys/kernel/random/uuid >"$1"
        chmod 444 "$1"
        mount -n --bind "$1" /proc/sys/kernel/random/boot_id
        """,
        host.home().resolve("boot_id").toString());
    host.addName(host.name(), host.address());
    for (LabHost other : earlier) {
      host.addName(other.name(), other.address());
      other.addName(host.name(), host.address());
    }
    hosts.put(fullName, host);
    return host;
  }

  /** Returns a user's account on a host such as {@code n1.lyon}. Each has a home of its own. */
  public synchronized LabUser user(String name, String hostName) throws IOException {
    LabUser user = users.get(name + "@" + hostName);
    if (user == null) {
      LabHost host = host(hostName);
      uids.putIfAbsent(name, FIRST_UID + uids.size());
      user = host.addUser(name, Objects.requireNonNull(uids.get(name)));
      user.write(
          ".config/weft/ticket", grid.ticketOf(name, Objects.requireNonNull(host.site()).name()));
      users.put(name + "@" + hostName, user);
    }
    return user;
  }

  /** Describes a user's command, in the home folder and with the few variables of a login. */
  public ProcessBuilder command(LabUser user, String... words) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(words);
    Map<String, String> variables = builder.environment();
    variables.clear();
    variables.put("SHELL", "/bin/bash");
    // The lab's hosts share a few cores.
    variables.put("OMPI_MCA_mpi_yield_when_idle", "1");
    user.command(builder).environment().put("PATH", bin() + ":/usr/bin:/bin:/usr/sbin:/sbin");
    return builder;
  }

  /** Runs a user's Bash script, checks that each command succeeds, and returns the output. */
  public String shell(LabUser user, String script) throws IOException {
    return new LabProcess("the script of " + user, command(user, "bash", "-ec", script)).finish();
  }

  /** Starts to count the packets that go straight from one site to the other. */
  public PacketCounter countBetweenSites() throws IOException {
    return lab.countBetween(lyon, oslo);
  }

  /**
   * Starts to count what a host sends to itself, which includes all between programs and agents.
   */
  public static PacketCounter countLoopback(LabHost host) throws IOException {
    return host.countSent("oifname lo");
  }

  @Override
  public void close() throws IOException {
    lab.close();
  }
}
