package io.weft;

import io.weft.spi.Quantities;
import io.weft.spi.Secrets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The options of one node, as {@link NodeBuilder} describes them. An empty variable is unset. */
public final class NodeConfig {
  /** The policy of this host. No option or variable turns it off, and it need not exist. */
  public static final Path SYSTEM_POLICY = Path.of("/etc/weft/site.xml");

  /** The value of {@code WEFT_SITE_FILE} with which a node reads no file of the user's. */
  public static final String NO_SITE_FILE = "none";

  /** The variable behind {@link #plainOnHost}, which is {@code on} or {@code off}. */
  public static final String PLAIN_ON_HOST = "WEFT_PLAIN_ON_HOST";

  /** Their values can reach messages, peers or the command line of {@code ssh}. */
  private static final List<String> NEVER_TICKETS =
      List.of(
          "WEFT_NAME",
          "WEFT_SITE_FILE",
          "WEFT_POLICY",
          "WEFT_PLUGINS",
          "WEFT_AUDIT",
          "WEFT_SSH",
          "WEFT_ALLOW",
          "WEFT_ASSEMBLY",
          "WEFT_INTERFACES");

  private final Map<String, String> variables;
  private final Duration wait;

  NodeConfig(Map<String, String> variables, @Nullable Duration wait) throws ConfigException {
    this.variables = Map.copyOf(variables);
    for (String variable : NEVER_TICKETS) {
      if (find(variable).filter(Secrets::holdsTicket).isPresent()) {
        throw new ConfigException(variable + " holds a ticket, which belongs in WEFT_TICKET");
      }
    }
    for (String variable : List.of("WEFT_SITE_FILE", "WEFT_POLICY", "WEFT_PLUGINS", "WEFT_AUDIT")) {
      checkPath(variable);
    }
    try {
      this.wait = wait != null ? wait : Quantities.duration(find("WEFT_WAIT").orElse("0"));
    } catch (IllegalArgumentException e) {
      throw new ConfigException("WEFT_WAIT: " + e.getMessage(), e);
    }
    for (String variable : List.of("WEFT_REPORTS", PLAIN_ON_HOST)) {
      String value = find(variable).orElse("on");
      if (!value.equalsIgnoreCase("on") && !value.equalsIgnoreCase("off")) {
        throw new ConfigException(variable + " is " + value + ": expected on or off");
      }
    }
  }

  /** In the C locale, which batch jobs and containers often have, Java cannot spell an accent. */
  private void checkPath(String variable) throws ConfigException {
    try {
      var _ = find(variable).map(Path::of);
    } catch (InvalidPathException e) {
      throw new ConfigException(
          variable + ": this process's locale cannot spell that name; set LC_ALL=C.UTF-8", e);
    }
  }

  /** Returns the ticket, or the path of the file that holds it. */
  public String ticket() {
    return find("WEFT_TICKET").orElseGet(() -> configFolder().resolve("ticket").toString());
  }

  /** Returns the name that was asked for. */
  public Optional<String> name() {
    return find("WEFT_NAME");
  }

  /** Returns the patterns of the further peers that may use the node's services. */
  public Optional<String> allow() {
    return find("WEFT_ALLOW");
  }

  /** Returns the site file that was named, or else the default one if it exists. */
  public Optional<Path> siteFile() {
    Optional<String> named = find("WEFT_SITE_FILE");
    if (named.isPresent()) {
      return named.filter(name -> !name.equals(NO_SITE_FILE)).map(Path::of);
    }
    return defaultSiteFile().filter(file -> Files.exists(file, LinkOption.NOFOLLOW_LINKS));
  }

  /** Returns the default site file, which need not exist, unless another or none was named. */
  public Optional<Path> defaultSiteFile() {
    return find("WEFT_SITE_FILE").isPresent()
        ? Optional.empty()
        : Optional.of(configFolder().resolve("site.xml"));
  }

  /** Returns a policy that holds besides that of the host, such as a batch queue's. */
  public Optional<Path> policy() {
    return find("WEFT_POLICY").map(Path::of);
  }

  /** Returns the one stack that data connections may use. */
  public Optional<String> assembly() {
    return find("WEFT_ASSEMBLY");
  }

  /** Returns how long to wait for an absent rendezvous, peer or service. */
  public Duration waitFor() {
    return wait;
  }

  /** Returns the patterns of the interfaces that may be used, or none for all. */
  public List<String> interfaces() {
    return find("WEFT_INTERFACES").map(names -> List.of(names.split("[,\\s]+"))).orElse(List.of());
  }

  /** Returns the plug-in folder, which need not exist. */
  public Path plugins() {
    return find("WEFT_PLUGINS").map(Path::of).orElseGet(() -> configFolder().resolve("plugins"));
  }

  /** Returns the folder in which revocation lists are kept, which need not exist. */
  public Path stateFolder() {
    // The first variable is systemd's, which may list several folders.
    return find("STATE_DIRECTORY")
        .map(folders -> Path.of(folders.split(":", 2)[0]))
        .or(() -> find("XDG_STATE_HOME").map(folder -> Path.of(folder, "weft")))
        .orElseGet(() -> Path.of(home(), ".local", "state", "weft"));
  }

  /** Returns the file of the audit log. */
  public Optional<Path> audit() {
    return find("WEFT_AUDIT").map(Path::of);
  }

  /** Returns whether the node tells its rendezvous which paths it uses, when that asks. */
  public boolean reports() {
    return !find("WEFT_REPORTS").orElse("on").equalsIgnoreCase("off");
  }

  /**
   * Returns whether callers in this kernel and network namespace may choose any stack without
   * encryption, as they may in a {@link Grid}. Their bytes do not leave the host.
   */
  public boolean plainOnHost() {
    return find(PLAIN_ON_HOST).orElse("off").equalsIgnoreCase("on");
  }

  /** Returns the variables that {@code ${NAME}} in a site file stands for. */
  public Map<String, String> environment() {
    return variables;
  }

  /** Returns the folder of the default ticket, site file and plug-ins, which need not exist. */
  public Path configFolder() {
    return find("XDG_CONFIG_HOME")
        .or(() -> find("APPDATA"))
        .map(Path::of)
        .orElseGet(() -> Path.of(home(), ".config"))
        .resolve("weft");
  }

  private String home() {
    // The JDK gives "?" for a user who is not in the password file, which is a relative path.
    String known = System.getProperty("user.home");
    return find("HOME").orElse(known.equals("?") ? "/nonexistent" : known);
  }

  private Optional<String> find(String variable) {
    String value = variables.getOrDefault(variable, "").strip();
    return value.isEmpty() ? Optional.empty() : Optional.of(value);
  }
}
