package io.weft.runtime.local;

import io.weft.ConfigException;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.internal.text.Text;
import io.weft.runtime.concurrent.Clock;
import io.weft.site.AccessControl;
import io.weft.site.Locality;
import io.weft.site.SiteConfig;
import io.weft.site.SiteFiles;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import io.weft.site.StackValidator;
import io.weft.spi.Assembly;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationStore;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Optional;

/**
 * This node's identity and configuration. Only the contents of its keyring and rules change.
 *
 * @param incarnation a random number that tells this process from others with the same name
 * @param onlyAssembly the one stack that data connections may use, if the user gave one
 */
public record LocalNode(
    NodeName name,
    long incarnation,
    Keyring keyring,
    SiteRules rules,
    Optional<Assembly> onlyAssembly,
    boolean plainOnHost,
    Duration waitFor,
    NetworkInterfaces interfaces,
    ComponentRegistry registry,
    Clock clock) {
  public static final SecureRandom RANDOM = new SecureRandom();

  public Ticket ticket() {
    return keyring.ticket();
  }

  public String owner() {
    return ticket().credential().owner();
  }

  /** Returns the TLS and verification context of the present ticket. */
  public Trust trust() {
    return keyring.trust();
  }

  public static LocalNode configure(NodeConfig config, ComponentRegistry registry)
      throws IOException {
    Keyring keyring = Keyring.load(config.ticket());
    Ticket ticket = keyring.ticket();
    ticket.checkUsable(Role.NODE);
    NodeName name = ticket.chooseName(config.name());
    keyring.keepListsIn(
        new RevocationStore(config.stateFolder(), "set XDG_STATE_HOME to a folder of your own"));
    return configure(config, registry, keyring, name, SiteFiles.of(config, registry));
  }

  public static LocalNode configure(
      NodeConfig config,
      ComponentRegistry registry,
      Keyring keyring,
      NodeName name,
      SiteFiles files)
      throws IOException {
    Optional<Assembly> onlyAssembly =
        config.assembly().isPresent()
            ? Optional.of(checkAssembly(config.assembly().get(), registry))
            : Optional.empty();
    return new LocalNode(
        name,
        RANDOM.nextLong(),
        keyring,
        new SiteRules(files, name, registry, new AccessControl(name, config.allow())),
        onlyAssembly,
        config.plainOnHost(),
        config.waitFor(),
        NetworkInterfaces.matching(config.interfaces()),
        registry,
        Clock.SYSTEM);
  }

  public SiteConfig site() {
    return rules.site();
  }

  public StackPolicy policy() {
    return rules.policy();
  }

  /** Returns why this node does not let the peer choose that stack, if it has no encryption. */
  public Optional<String> whyPlainRefused(StackRequest request, Assembly whole) {
    boolean permitted =
        (request.service() != null && whole.equals(onlyAssembly.orElse(null)))
            || (plainOnHost && request.locality() == Locality.SAME_HOST);
    return permitted ? Optional.empty() : policy().whyPlainRefused(request, whole);
  }

  private static Assembly checkAssembly(String text, ComponentRegistry registry)
      throws ConfigException {
    String problem;
    try {
      Assembly assembly = Assembly.parse(text);
      problem = StackValidator.problem(assembly, registry).map(registry::withProblems).orElse(null);
      if (problem == null) {
        return assembly;
      }
    } catch (IllegalArgumentException e) {
      problem = Text.reason(e);
    }
    throw new ConfigException(Text.printable("assembly " + text + ": " + problem));
  }
}
