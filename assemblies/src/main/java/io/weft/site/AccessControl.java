package io.weft.site;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.NodeName;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import java.util.List;
import java.util.Optional;

/**
 * Decides who may connect to a node's services, from each service's {@link Access}, the node's
 * {@code --allow} and the {@code <allow>} elements of its files. It is safe for many threads.
 *
 * <p>A refusal is shown at both ends, and names what would permit the connection.
 */
public final class AccessControl {
  private final NodeName self;
  private final PeerPatterns allowed;

  /**
   * Makes the one for the node called {@code self}.
   *
   * @param allow the patterns of {@code --allow}
   * @throws ConfigException if one of them is malformed
   */
  public AccessControl(NodeName self, Optional<String> allow) throws ConfigException {
    this.self = self;
    try {
      this.allowed = allow.map(PeerPatterns::parse).orElseGet(() -> new PeerPatterns(List.of()));
    } catch (IllegalArgumentException e) {
      throw new ConfigException("--allow or WEFT_ALLOW: " + Text.reason(e), e);
    }
  }

  /**
   * Returns why the caller may not use the service.
   *
   * @param site the user's file, under its policies
   * @param ownOwner the owner of this node's present ticket
   */
  public Optional<String> whyRefused(
      SiteConfig site, String ownOwner, Caller caller, String service, Access access) {
    return switch (access) {
      case Access.Service(boolean callbacks) ->
          whyNotAllowed(
              site,
              caller.name(),
              service,
              isTrusted(caller, ownOwner, callbacks),
              "another site and another owner");
      case Access.Program program ->
          whyNotAllowed(
              site,
              caller.name(),
              service,
              mayUseProgram(caller, ownOwner, program),
              "another owner and is no part of its job");
      case Access.Owners owners ->
          owners.admits(ownOwner, caller.owner())
              ? whyUnlisted(site, site.allowsFor(service), caller.name(), service)
              : Optional.of(otherOwner(caller, service, owners.option()));
      case Access.Exec exec ->
          whyNoCommands(ownOwner, caller, service, exec)
              .or(() -> whyUnlisted(site, site.allowsFor(service), caller.name(), service));
      case Access.UsersOf(List<String> services) ->
          services.stream()
                  .anyMatch(
                      used -> whyRefused(site, ownOwner, caller, used, Access.DEFAULT).isEmpty())
              ? Optional.empty()
              : Optional.of(caller.name() + " may use none of the services behind " + service);
      case Access.Everyone _ -> whyUnlisted(site, site.allowsFor(service), caller.name(), service);
    };
  }

  private Optional<String> whyNoCommands(
      String ownOwner, Caller caller, String service, Access.Exec exec) {
    String option = exec.owners().option();
    String onlyNode = exec.onlyNode().orElse(caller.name().toString());
    if (!onlyNode.equalsIgnoreCase(caller.name().toString())) {
      return Optional.of(
          "%s may not use %s, since %s takes commands only from %s"
              .formatted(caller.name(), service, self, onlyNode));
    }
    if (!exec.owners().admits(ownOwner, caller.owner())) {
      return Optional.of(otherOwner(caller, service, option));
    }
    if (caller.narrower() && !exec.owners().lists(caller.owner())) {
      return Optional.of(
          ("%s may not use %s, since its ticket is a narrower derived one; to permit it, start %s"
                  + " with %s '%s'")
              .formatted(caller.name(), service, self, option, caller.owner()));
    }
    return Optional.empty();
  }

  private boolean isTrusted(Caller caller, String ownOwner, boolean callbacks) {
    return caller.name().site().equals(self.site())
        || caller.owner().equals(ownOwner)
        || allowed.matches(caller.name(), self.site())
        || (callbacks && caller.mayCallBack());
  }

  /** A matching {@code <allow>} of the site file decides in place of the default. */
  private Optional<String> whyNotAllowed(
      SiteConfig site, NodeName peer, String service, boolean byDefault, String whyNotByDefault) {
    List<AllowRule> allows = site.allowsFor(service);
    return whyUnlisted(site, allows, peer, service)
        .or(
            () ->
                !allows.isEmpty() || byDefault
                    ? Optional.empty()
                    : Optional.of(notTrusted(peer, service, whyNotByDefault)));
  }

  private boolean mayUseProgram(Caller caller, String ownOwner, Access.Program program) {
    return caller.owner().equals(ownOwner)
        || program.isPart().test(caller.name().toString(), caller.owner())
        || allowed.matches(caller.name(), self.site());
  }

  private String notTrusted(NodeName peer, String service, String what) {
    return "%s may not use %s, since it has %s; to permit it, start %s with --allow %s or WEFT_ALLOW"
            .formatted(peer, service, what, self, peer)
        + bareSiteHint(allowed, peer, "--allow " + peer.site());
  }

  private String otherOwner(Caller caller, String service, String option) {
    return "%s may not use %s, since it has another owner; to permit it, start %s with %s '%s'"
        .formatted(caller.name(), service, self, option, caller.owner());
  }

  /**
   * In each file that has an {@code <allow>} for the service, one of them must list the peer. The
   * topmost file that does not is named.
   */
  private Optional<String> whyUnlisted(
      SiteConfig own, List<AllowRule> ownAllows, NodeName peer, String service) {
    Optional<String> refusal = whyUnlisted("its site file", ownAllows, peer, service);
    for (SiteConfig policy = own.above().orElse(null);
        policy != null;
        policy = policy.above().orElse(null)) {
      Optional<String> byPolicy =
          whyUnlisted("its site policy", policy.allowsFor(service), peer, service);
      refusal = byPolicy.isPresent() ? byPolicy : refusal;
    }
    return refusal;
  }

  private Optional<String> whyUnlisted(
      String title, List<AllowRule> allows, NodeName peer, String service) {
    if (allows.isEmpty()) {
      return Optional.empty();
    }
    String hint = "";
    for (AllowRule allow : allows) {
      if (allow.peers().matches(peer, self.site())) {
        return Optional.empty();
      }
      if (hint.isEmpty()) {
        hint = bareSiteHint(allow.peers(), peer, "peer=\"" + peer.site() + "\" there");
      }
    }
    return Optional.of(
        "%s does not allow %s to use %s; to permit it, list it there in an <allow> for that service%s"
            .formatted(title, peer, service, hint));
  }

  /** A pattern with no dot names a node, but is often meant as a site. */
  private static String bareSiteHint(PeerPatterns listed, NodeName peer, String written) {
    return listed.entries().contains(new PeerPatterns.Entry(new Glob(peer.site()), null))
        ? "; %s names a node, and the whole site is \"*.%s\"".formatted(written, peer.site())
        : "";
  }
}
