package io.weft.mpi.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.codec.Sha256;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The owners that a job may connect with: its own, and those of {@code --with}. Every connection of
 * MPI is made here, so both of its ends check the other's owner.
 */
public final class JobAccess {
  /** The variable that lists further owners. */
  public static final String VARIABLE = "WEFT_JOB_WITH";

  /** The option that sets {@link #VARIABLE}. */
  public static final String OPTION = "--with";

  private static final int OWNER_HASH_BYTES = 3;

  private final Access.Owners owners;

  private JobAccess(Access.Owners owners) {
    this.owners = owners;
  }

  /** Reads {@link #VARIABLE}. */
  public static JobAccess of(Map<String, String> variables) throws ConfigException {
    try {
      return new JobAccess(Access.Owners.parse(variables.getOrDefault(VARIABLE, ""), OPTION));
    } catch (IllegalArgumentException e) {
      throw new ConfigException(Text.reason(e), e);
    }
  }

  /** Returns the owners. */
  public Access.Owners owners() {
    return owners;
  }

  /** Opens a service to these owners. */
  public Listener listen(Node node, String service) throws IOException {
    return node.listen(service, owners);
  }

  /** Connects, and fails with the reason {@code REFUSED} if the peer has none of these owners. */
  public Connection connect(Node node, String peer, String service, ConnectOptions options)
      throws IOException {
    Connection connection = node.connect(peer, service, options);
    String owner = connection.peerOwner();
    if (!owners.admits(node.owner(), owner)) {
      connection.abort();
      throw new ConnectFailedException(
          ConnectFailedException.Reason.REFUSED,
          "%s has another owner; to work with it, start this job with %s '%s'"
              .formatted(connection.peer(), OPTION, owner));
    }
    return connection;
  }

  /**
   * Tells whether a name has the {@link #suffix} of one of these owners. That is only a hint, since
   * any ticket may take such a name.
   */
  public boolean hasSuffix(Node node, String name) {
    return Stream.concat(Stream.of(node.owner()), owners.others().stream())
        .anyMatch(owner -> name.contains(suffix(owner)));
  }

  /** Returns what sets an owner's node names apart from those of other owners. */
  public static String suffix(String owner) {
    return "-" + hash(owner.toLowerCase(Locale.ROOT), OWNER_HASH_BYTES);
  }

  /** Returns the start of a text's SHA-256 in hex, for use in a name. */
  public static String hash(String text, int bytes) {
    byte[] hash = Sha256.create().digest(text.getBytes(UTF_8));
    return HexFormat.of().formatHex(hash, 0, bytes);
  }
}
