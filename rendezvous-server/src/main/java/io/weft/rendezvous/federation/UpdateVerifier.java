package io.weft.rendezvous.federation;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.bootstrap.Bytes;
import io.weft.bootstrap.NameClaim;
import io.weft.internal.text.Text;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.rendezvous.federation.ServerMessage.TableUpdate;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.Signatures;
import java.net.ProtocolException;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Verifies the signatures in table updates from other servers, before the {@link Directory} applies
 * them.
 *
 * <p>A row that its server did not sign ends the link, since no honest neighbour forwards one. A
 * ticket or a registration proof that is rejected here only hides its names: the neighbour may have
 * another clock or other authorities, and the row must still reach the servers beyond this one.
 */
public final class UpdateVerifier {
  private static final int CACHED_CHAINS = 4096;

  private record Verified(List<Bytes> chain, Credential credential) {}

  private final Keyring keyring;
  private final Directory directory;

  /** Many nodes share a ticket, so each chain is verified once and kept in memory once. */
  private final Map<List<Bytes>, Verified> chains = new ConcurrentHashMap<>();

  public UpdateVerifier(Keyring keyring, Directory directory) {
    this.keyring = keyring;
    this.directory = directory;
  }

  /** Returns the update with the credentials that it proves. Known rows are not verified again. */
  public TableUpdate verify(TableUpdate update) throws ProtocolException {
    if (update.server() == directory.self) {
      return update;
    }
    long known = directory.version(update.server());
    PublicKey key = signingKey(update);
    ServerIdentity identity = directory.identity(update.server()).orElse(null);
    if (identity == null || identity.serial() < update.identity().serial()) {
      identity = verify(update.identity(), key);
    }
    List<TableRow> rows = new ArrayList<>();
    for (TableRow row : update.rows()) {
      rows.add(row.version() <= known ? row : verify(update.server(), row, key));
    }
    // If the table is evicted meanwhile, the update leaves a gap, so no unverified row is applied.
    return new TableUpdate(update.server(), identity, Math.max(update.after(), known), rows);
  }

  private static PublicKey signingKey(TableUpdate update) throws ProtocolException {
    Bytes key = update.identity().signingKey();
    if (ServerKeys.idOf(key) != update.server()) {
      throw new ProtocolException("a server's table comes with the key of another server");
    }
    try {
      return ServerKeys.decodeSigningKey(key);
    } catch (GeneralSecurityException e) {
      throw new ProtocolException("the key of a server's table is malformed: " + Text.reason(e));
    }
  }

  private ServerIdentity verify(ServerIdentity identity, PublicKey key) throws ProtocolException {
    byte[] statement = identity.statement();
    if (!Signatures.verify(key, statement, identity.keySignature().array())) {
      throw new ProtocolException("a server did not sign the ticket that comes with its table");
    }
    return identity.verifiedAs(
        verify(identity.chain())
            .map(Verified::credential)
            .filter(server -> server.signed(statement, identity.ticketSignature().array()))
            .orElse(null));
  }

  private TableRow verify(long server, TableRow row, PublicKey key) throws ProtocolException {
    if (!Signatures.verify(
        key, ServerMessageCodec.statement(server, row), row.signature().array())) {
      throw new ProtocolException("a server did not sign a row of its table");
    }
    return row.value() instanceof Registration registration
        ? new TableRow(row.slot(), row.version(), verify(registration), row.signature())
        : row;
  }

  /** Returns the registration with its credential, or unchanged if its proof is not valid. */
  public Registration verify(Registration registration) {
    RegistrationProof claim = registration.proof();
    NameClaim signed =
        new NameClaim(
            registration.name(),
            registration.entry().incarnation(),
            registration.attempt(),
            claim.serverSite());
    return verify(claim.chain())
        .filter(node -> signed.isSignedBy(node.credential(), claim.signature()))
        .map(
            node ->
                registration.provedBy(
                    new RegistrationProof(node.chain(), claim.serverSite(), claim.signature()),
                    node.credential()))
        .orElse(registration);
  }

  /** The directory checks at each use whether a cached ticket has expired or been revoked. */
  private Optional<Verified> verify(List<Bytes> chain) {
    Verified verified = chains.get(chain);
    if (verified == null) {
      try {
        verified =
            new Verified(chain, keyring.trust().verify(chain.stream().map(Bytes::array).toList()));
      } catch (CertificateException e) {
        LOG.debug("a ticket that another server passes on is not accepted: " + Text.reason(e));
        return Optional.empty();
      }
      if (chains.size() >= CACHED_CHAINS) {
        chains.clear();
      }
      chains.put(chain, verified);
    }
    return Optional.of(verified);
  }
}
