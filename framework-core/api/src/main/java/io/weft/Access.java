package io.weft;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;

/**
 * Which peers may connect to a service. The node checks it before the service sees a connection.
 * The {@code <allow>} elements of a site policy narrow every kind.
 */
public sealed interface Access {
  /** The access that {@link Node#listen(String)} gives. */
  Access DEFAULT = new Service(false);

  /**
   * As {@link #DEFAULT}, and also each node that this one has called with {@link
   * ConnectOptions#withCallbacks}.
   */
  Access WITH_CALLBACKS = new Service(true);

  /**
   * Nodes of the same site or the same {@linkplain Node#owner owner}, and those of {@link
   * NodeBuilder#allow}. If an {@code <allow>} of the site file matches the service, it decides
   * alone.
   *
   * @param callbacks whether a node that this one has called may call back
   */
  record Service(boolean callbacks) implements Access {}

  /**
   * For the ports of a program under {@code weft run}: nodes of the same owner, the parts of its
   * job, and those of {@link NodeBuilder#allow}. If an {@code <allow>} of the site file matches the
   * service, it decides alone.
   *
   * @param isPart gets a caller's {@code NAME.SITE} and owner, and must not block
   */
  record Program(BiPredicate<String, String> isPart) implements Access {}

  /** Every node of the grid. An {@code <allow>} narrows it. */
  record Everyone() implements Access {}

  /** The nodes that {@link #DEFAULT} admits to at least one of these services. */
  record UsersOf(List<String> services) implements Access {
    /** Copies the list. */
    public UsersOf {
      services = List.copyOf(services);
    }
  }

  /**
   * Who may run commands: nodes of the same owner, unless their ticket is a narrower derived one,
   * and nodes with any ticket of a listed owner. An {@code <allow>} narrows it, and nothing widens
   * it.
   *
   * @param onlyNode the {@code NAME.SITE} that the caller must also have
   */
  record Exec(Owners owners, Optional<String> onlyNode) implements Access {
    /** The service of {@code weft exec}. A {@code <limit service>} must name it in full. */
    public static final String SERVICE = "exec";

    /** The service to which a command's bulk streams move. Limits treat it as {@link #SERVICE}. */
    public static final String BULK_SERVICE = "weft.exec-bulk";
  }

  /**
   * Nodes of the same owner, and of the listed owners. An {@code <allow>} narrows it, and nothing
   * widens it.
   *
   * @param option the option that lists owners, such as {@code --with}, for refusals to name
   */
  record Owners(List<String> others, String option) implements Access {
    /** Copies the list. */
    public Owners {
      others = List.copyOf(others);
    }

    /**
     * Reads owners that commas or semicolons separate. A certificate's subject has commas of its
     * own, so only a semicolon ends one.
     *
     * @throws IllegalArgumentException if a name is a pattern
     */
    public static Owners parse(String text, String option) {
      List<String> owners = new ArrayList<>();
      for (String part : text.split("(?<!\\\\);", -1)) {
        if (part.contains("=")) {
          owners.add(part.strip());
        } else if (part.contains("*") || part.contains("?")) {
          throw new IllegalArgumentException(
              option + " takes no pattern: list the owners, as `weft tickets` shows them");
        } else {
          owners.addAll(List.of(part.split("[,\\s]+", -1)));
        }
      }
      owners.removeIf(String::isEmpty);
      return new Owners(owners, option);
    }

    /** Returns whether a node of {@code ownOwner} admits one of {@code peerOwner}. */
    public boolean admits(String ownOwner, String peerOwner) {
      return peerOwner.equals(ownOwner) || lists(peerOwner);
    }

    /** Returns whether the option names that owner. */
    public boolean lists(String owner) {
      return others.stream().anyMatch(owner::equalsIgnoreCase);
    }
  }
}
