package io.weft.corba;

import java.net.InetAddress;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jacorb.config.Configuration;
import org.jacorb.orb.etf.ProtocolAddressBase;
import org.jacorb.orb.iiop.IIOPAddress;
import org.jacorb.orb.iiop.IIOPProfile;
import org.jspecify.annotations.Nullable;
import org.omg.IIOP.ListenPoint;
import org.omg.IOP.TAG_ALTERNATE_IIOP_ADDRESS;

/**
 * An IIOP profile that has a grid name or a virtual address among its addresses. On the wire it is
 * an ordinary one. Its other addresses are for stock ORBs, and often mean something on one host
 * only.
 */
final class GridProfile extends IIOPProfile {
  private static final int ALTERNATE = TAG_ALTERNATE_IIOP_ADDRESS.value;
  private static final int CORBALOC_PORT = 2809;
  private static final int MAX_PORT = 65_535;
  private static final Pattern BRACKETED_NAME = Pattern.compile("(?<=[:@])\\[([^:\\]]*)\\]");
  private static final Pattern CORBALOC_HOST = Pattern.compile("[^:]*:(?:[^@]*@)?([^:]*)");
  private static final Pattern CORBALOC =
      Pattern.compile("(?i:iiop)?:(?:1\\.([012])@)?([^:@]*)(?::(\\d{1,5}))?");

  private final UnresolvedAddress primary;

  private GridProfile(UnresolvedAddress primary, int minorVersion) {
    super(primary, null, minorVersion);
    this.primary = primary;
  }

  private GridProfile(IIOPProfile source) {
    this(UnresolvedAddress.of((IIOPAddress) source.getAddress()), source.version().minor);
    objectKey = source.get_object_key();
    components.addAll(source.getComponents());
  }

  /** Describes one end of a socket on the grid, whose address carries its grid name. */
  static GridProfile of(InetAddress node, int port, Configuration config) {
    GridProfile profile =
        new GridProfile(
            new UnresolvedAddress(node.getHostName(), port), config.getORB().getGIOPMinorVersion());
    profile.configure(config);
    return profile;
  }

  /** Decodes the data of a profile, or returns null if it has no address on the grid. */
  static @Nullable GridProfile read(byte[] data) {
    // Until it is configured, JacORB's profile looks nothing up.
    GridProfile profile = new GridProfile(new IIOPProfile(data));
    return profile.gridAddresses().isEmpty() ? null : profile;
  }

  /** Parses one address of a corbaloc URL, or returns null if its host is not on the grid. */
  static @Nullable GridProfile parse(String address) {
    // JacORB writes a grid name in brackets, since its synthetic address is an IPv6 one.
    String plain = BRACKETED_NAME.matcher(address).replaceFirst("$1");
    Matcher host = CORBALOC_HOST.matcher(plain);
    if (!host.lookingAt() || !UnresolvedAddress.isOnGrid(host.group(1))) {
      return null;
    }
    Matcher parts = CORBALOC.matcher(plain);
    if (parts.matches()) {
      int port = parts.group(3) == null ? CORBALOC_PORT : Integer.parseInt(parts.group(3));
      int minorVersion = Integer.parseInt(Objects.requireNonNullElse(parts.group(1), "0"));
      if (port <= MAX_PORT) {
        return new GridProfile(new UnresolvedAddress(parts.group(2), port), minorVersion);
      }
    }
    throw new IllegalArgumentException(
        "\"" + address + "\" is not [iiop]:[1.N@]NAME.SITE.weft[:PORT], with a port up to 65535");
  }

  /** Returns the addresses that are on the grid, in the order in which to try them. */
  List<UnresolvedAddress> gridAddresses() {
    return Stream.concat(Stream.of(primary), alternates())
        .filter(UnresolvedAddress::isOnGrid)
        .toList();
  }

  private Stream<UnresolvedAddress> alternates() {
    List<?> unresolved = components.getComponents(null, ALTERNATE, IIOPAddress.class);
    return unresolved.stream().map(address -> UnresolvedAddress.of((IIOPAddress) address));
  }

  @Override
  public List<IIOPAddress> getAlternateAddresses() {
    return alternates().map(IIOPAddress.class::cast).toList();
  }

  /** JacORB's would add this ORB's alternate addresses, even to the references of others. */
  @Override
  public void configure(Configuration config) {
    configuration = config;
    logger = config.getLogger("org.jacorb.iiop.profile");
  }

  /**
   * Applies {@code jacorb.ior_proxy_host} and the like. The node's address stays, in second place.
   */
  @Override
  public void patchPrimaryAddress(@Nullable ProtocolAddressBase replacement) {
    UnresolvedAddress own = primary.copy();
    super.patchPrimaryAddress(replacement);
    if (own.isOnGrid() && !primary.equals(own)) {
      components.addComponent(ALTERNATE, own.toCDR());
    }
  }

  /**
   * Offers bidirectional GIOP a listen point that no reference has, since JacORB fails on an empty
   * list, and would look a grid name up in DNS. A callback opens a connection of its own, by name.
   */
  @Override
  public Collection<ListenPoint> asListenPoints() {
    return List.of(new ListenPoint("0.0.0.0", (short) 0));
  }

  @Override
  public GridProfile clone() {
    GridProfile copy = new GridProfile(this);
    copy.configuration = configuration;
    copy.logger = logger;
    return copy;
  }

  @Override
  public String toString() {
    return gridAddresses().stream().findFirst().orElse(primary).toString();
  }
}
