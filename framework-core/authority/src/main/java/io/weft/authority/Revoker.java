package io.weft.authority;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.trust.Authorities;
import io.weft.trust.Credential;
import io.weft.trust.RevocationList;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.math.BigInteger;
import java.security.cert.CRLException;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Maintains a grid's revocation list in its folder. Many threads and processes may use it at once.
 */
public final class Revoker {
  /** An entry takes at most 29 bytes, so these fit in {@link RevocationList#MAX_BYTES}. */
  static final int MAX_ENTRIES = 2000;

  private static final Pattern ID = Pattern.compile("[0-9a-fA-F]{16}");

  private final Issuer root;
  private final Authorities authorities;
  private final GridFolder folder;

  Revoker(Issuer root, GridFolder folder) {
    this.root = root;
    this.authorities = Authorities.of(root.certificate);
    this.folder = folder;
  }

  /** Returns whether the text has the form of a ticket's ID. */
  public static boolean isId(String text) {
    return ID.matcher(text).matches();
  }

  /** Returns the present list, if anything has ever been revoked. */
  public Optional<RevocationList> list() throws ConfigException {
    return folder.readRevoked(authorities);
  }

  /** Returns what the grid has issued, the oldest first. */
  public List<TicketRecord> issued() throws ConfigException {
    return folder.readIssued(list().map(RevocationList::entries).orElse(Map.of()));
  }

  /** Returns whether the grid itself has issued that ticket. */
  public boolean hasIssued(String id) {
    return isId(id) && folder.hasRecord(id.toLowerCase(Locale.ROOT));
  }

  /**
   * Returns the ID by which to revoke a ticket.
   *
   * @throws ConfigException if it belongs to another grid, or its ID is not its own
   */
  public String idOf(Ticket ticket) throws ConfigException {
    Credential credential = ticket.credential();
    if (!ticket.authorities().keyIds().equals(authorities.keyIds())) {
      throw new ConfigException(credential + " belongs to another grid");
    }
    // Whoever derives a ticket chooses its ID, and might choose that of somebody else.
    if (!isId(credential.id()) || (credential.chain().size() > 1 && hasIssued(credential.id()))) {
      throw new ConfigException(
          "that ticket has an ID that `weft derive` would not give; revoke %s, from which it derives"
              .formatted(credential.originId()));
    }
    return credential.id();
  }

  /** Adds IDs, and returns the list. Its number stays if it names them all already. */
  public RevocationList revoke(Collection<String> ids) throws IOException {
    Map<BigInteger, Instant> added = new HashMap<>();
    ids.forEach(id -> added.put(new BigInteger(id, 16), Instant.now()));
    return extend(added, Optional.empty());
  }

  /**
   * Returns a list that replaces one that a server held, and loses none of its entries. That takes
   * a new one only if this folder is a backup, or has a copy that is also in use.
   */
  public RevocationList catchUpWith(RevocationList other) throws IOException {
    try {
      authorities.verify(other);
    } catch (CRLException e) {
      throw new IOException("the rendezvous has a bad list: " + Text.reason(e), e);
    }
    Map<BigInteger, Instant> added = new HashMap<>(other.entries());
    added.keySet().removeAll(expired());
    return extend(added, Optional.of(other));
  }

  private RevocationList extend(Map<BigInteger, Instant> added, Optional<RevocationList> serverList)
      throws IOException {
    return folder.locked(
        () -> {
          Optional<RevocationList> own = list();
          Map<BigInteger, Instant> entries = new HashMap<>(added);
          own.ifPresent(list -> entries.putAll(list.entries()));
          if (own.isPresent()
              && own.get().entries().equals(entries)
              && serverList
                  .map(other -> other.equals(own.get()) || own.get().supersedes(other))
                  .orElse(true)) {
            return own.get();
          }
          makeRoom(entries, added.keySet());
          BigInteger last =
              Stream.concat(own.stream(), serverList.stream())
                  .map(RevocationList::number)
                  .reduce(BigInteger.ZERO, BigInteger::max);
          RevocationList next = root.revoke(last.add(BigInteger.ONE), entries);
          folder.writeRevoked(next);
          return next;
        });
  }

  /** Expired tickets stay listed while there is room, since connections can outlive them. */
  private void makeRoom(Map<BigInteger, Instant> entries, Set<BigInteger> added)
      throws ConfigException {
    if (entries.size() > MAX_ENTRIES) {
      expired().stream().filter(id -> !added.contains(id)).forEach(entries::remove);
    }
    if (entries.size() > MAX_ENTRIES) {
      throw new ConfigException(
          "a list holds %s tickets that have not expired, and this one would have %s; make a new grid"
              .formatted(MAX_ENTRIES, entries.size()));
    }
  }

  private Set<BigInteger> expired() throws ConfigException {
    Instant now = Instant.now();
    return issued().stream()
        .filter(one -> one.expires().isBefore(now))
        .map(one -> new BigInteger(one.id(), 16))
        .collect(Collectors.toSet());
  }
}
