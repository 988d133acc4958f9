package io.weft.trust;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import java.security.cert.CRLException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The current ticket of a running process, and the revocation lists that it knows. Replacing the
 * ticket file renews the ticket. It is thread-safe, but only one thread at a time may {@link
 * #poll}.
 */
public final class Keyring {
  /** How often to call {@link #poll}. */
  public static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

  private static final Duration WARNING_INTERVAL = Duration.ofDays(1);

  /** How many replaced tickets it keeps. */
  public static final int FORMER_TICKETS = 4;

  /** The node or server that uses the ticket. */
  public interface Listener {
    /** Throws if this process cannot continue with that ticket. */
    void check(Ticket replacement) throws ConfigException;

    /** Called with a line for the log after the ticket has been replaced. */
    void renewed(String message);

    /** Tells the user of an expiry, or of a file that is not used. */
    void warn(String warning);
  }

  private final Revocations revocations = new Revocations();
  private final @Nullable TicketFile file;
  private volatile Trust trust;
  private volatile List<Ticket> former = List.of();

  // Guarded by this.
  private @Nullable RevocationStore store;
  private Optional<String> storeWarning = Optional.empty();
  private List<RevocationList> lastStored = List.of();

  // For the thread that polls.
  private Instant quietUntil = Instant.MIN;

  /** Holds a ticket that is never replaced. */
  public Keyring(Ticket ticket) {
    this(ticket, null);
  }

  private Keyring(Ticket ticket, @Nullable TicketFile file) {
    this.file = file;
    trust = new Trust(ticket, InstantSource.system(), revocations);
  }

  /** Reads a ticket as {@link Ticket#load} does, and remembers its file, if it has one. */
  public static Keyring load(String ticketOrPath) throws ConfigException {
    // First, so that a change during the reading is seen.
    TicketFile file = TicketFile.find(ticketOrPath).orElse(null);
    return new Keyring(Ticket.load(ticketOrPath), file);
  }

  /** Returns the trust of the current ticket. A later renewal does not change that object. */
  public Trust trust() {
    return trust;
  }

  public Ticket ticket() {
    return trust.ticket();
  }

  /** Returns the last few tickets that were replaced. */
  public List<Ticket> former() {
    return former;
  }

  public Revocations revocations() {
    return revocations;
  }

  /**
   * Adds a list from any source, and returns whether it is new.
   *
   * @throws CRLException if it is new, and no authority of the grid has signed it
   */
  public boolean learn(RevocationList list) throws CRLException {
    return revocations.learn(list, ticket().authorities());
  }

  /**
   * Loads the lists that are in {@code store}, and saves later ones there.
   *
   * @throws ConfigException if one is damaged or cannot be read
   */
  public synchronized void keepListsIn(RevocationStore store) throws ConfigException {
    storeWarning = store.restore(revocations, ticket().authorities());
    this.store = store;
    lastStored = revocations.lists();
  }

  /** Stores every list, or returns why one will not outlast this process. */
  public synchronized Optional<String> storeLists() {
    if (store == null) {
      return Optional.of("it keeps nothing on disk");
    }
    lastStored = revocations.lists();
    Optional<String> problem = Optional.empty();
    for (RevocationList list : lastStored) {
      try {
        Optional<String> failure = store.save(ticket().authorities().verify(list), list);
        problem = problem.or(() -> failure);
      } catch (CRLException ofAFormerAuthority) {
        // The present ticket does not name its signer, so a restart would not read it.
      }
    }
    return problem;
  }

  /**
   * Stores the lists if there is a store and one is new, and returns what went wrong. The first
   * call also reports a store that was unusable from the start.
   */
  public synchronized Optional<String> storeNewLists() {
    Optional<String> warning = storeWarning;
    storeWarning = Optional.empty();
    return store == null || lastStored.equals(revocations.lists()) ? warning : storeLists();
  }

  /** Returns whether that credential has neither expired nor been revoked. */
  public boolean isValid(Credential credential) {
    return !Instant.now().isAfter(credential.expires())
        && revocations.whyRevoked(credential).isEmpty();
  }

  /**
   * Reloads a replaced ticket file, and stores new revocation lists. Warns once a day of a coming
   * expiry, and again when the ticket has expired.
   */
  public void poll(Listener listener) {
    storeNewLists().ifPresent(listener::warn);
    if (file != null && file.isPending()) {
      try {
        renew(file.read(), listener);
        file.accept();
      } catch (ConfigException | CertificateException e) {
        if (file.reject()) {
          listener.warn(
              "%s has changed and is not used, so %s stays: %s"
                  .formatted(file, ticket(), Text.reason(e)));
        }
      }
    }
    Instant now = Instant.now();
    Optional<String> warning =
        now.isAfter(quietUntil) ? ticket().expiryWarning() : Optional.empty();
    if (warning.isPresent()) {
      listener.warn(warning.get());
      Instant end = ticket().credential().expires().plusSeconds(1);
      Instant tomorrow = now.plus(WARNING_INTERVAL);
      quietUntil = now.isBefore(end) && end.isBefore(tomorrow) ? end : tomorrow;
    }
  }

  private void renew(Ticket next, Listener listener) throws ConfigException, CertificateException {
    Ticket last = ticket();
    if (next.encode().equals(last.encode())) {
      return;
    }
    if (Collections.disjoint(next.authorities().keyIds(), last.authorities().keyIds())) {
      throw new ConfigException("the new ticket belongs to another grid; restart to join that");
    }
    next.checkUsable(last.credential().role());
    listener.check(next);
    Trust renewed = new Trust(next, InstantSource.system(), revocations);
    renewed.verify(next.credential().encoded());
    former = Stream.concat(Stream.of(last), former.stream()).limit(FORMER_TICKETS).toList();
    trust = renewed;
    quietUntil = Instant.MIN;
    listener.renewed("now using " + next + ", valid until " + next.credential().expires());
    String owner = last.credential().owner();
    if (next.credential().role() == Role.NODE && !next.credential().owner().equals(owner)) {
      listener.warn(
          "the new ticket %s has the owner %s, and the one before had %s, so what is open only to that owner is now closed to this node%s"
              .formatted(
                  next.credential().id(),
                  next.credential().owner(),
                  owner,
                  next.authorities().subjects().isPresent()
                      ? ""
                      : "; to keep the owner, renew with `weft invite --owner " + owner + "`"));
    }
  }
}
