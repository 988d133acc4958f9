package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.bootstrap.Bytes;
import io.weft.bootstrap.NameClaim;
import io.weft.internal.text.Text;
import io.weft.rendezvous.Fact.Holder;
import io.weft.rendezvous.PeerMessage.News;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.Signatures;
import java.net.ProtocolException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.spec.X509EncodedKeySpec;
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
final class NewsVerifier {
  private static final int CACHED_CHAINS = 4096;

  private record Verified(List<Bytes> chain, Credential credential) {}

  private final Keyring keyring;
  private final Directory directory;

  /** Many nodes share a ticket, so each chain is verified once and kept in memory once. */
  private final Map<List<Bytes>, Verified> chains = new ConcurrentHashMap<>();

  NewsVerifier(Keyring keyring, Directory directory) {
    this.keyring = keyring;
    this.directory = directory;
  }

  /** Returns the update with the credentials that it proves. Known rows are not verified again. */
  News verify(News news) throws ProtocolException {
    if (news.server() == directory.self) {
      return news;
    }
    long known = directory.version(news.server());
    PublicKey key = signingKey(news);
    ServerIdentity identity = directory.identity(news.server()).orElse(null);
    if (identity == null || identity.serial() < news.identity().serial()) {
      identity = verify(news.identity(), key);
    }
    List<TableRow> lines = new ArrayList<>();
    for (TableRow line : news.lines()) {
      lines.add(line.version() <= known ? line : verify(news.server(), line, key));
    }
    // If the table is evicted meanwhile, the update leaves a gap, so unverified rows are not
    // applied.
    return new News(news.server(), identity, Math.max(news.after(), known), lines);
  }

  private static PublicKey signingKey(News news) throws ProtocolException {
    Bytes key = news.identity().signingKey();
    if (ServerKeys.numberOf(key) != news.server()) {
      throw new ProtocolException("a server's table comes with the key of another server");
    }
    try {
      return KeyFactory.getInstance("EC").generatePublic(new X509EncodedKeySpec(key.array()));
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

  private TableRow verify(long server, TableRow line, PublicKey key) throws ProtocolException {
    if (!Signatures.verify(key, PeerCodec.statement(server, line), line.signature().array())) {
      throw new ProtocolException("a server did not sign a row of its table");
    }
    return line.fact() instanceof Holder holder
        ? new TableRow(line.slot(), line.version(), verify(holder), line.signature())
        : line;
  }

  /** Returns the registration with its credential, or unchanged if its proof is not valid. */
  Holder verify(Holder holder) {
    Claim claim = holder.claim();
    NameClaim signed =
        new NameClaim(
            holder.name(), holder.entry().incarnation(), holder.attempt(), claim.serverSite());
    return verify(claim.chain())
        .filter(node -> signed.isSignedBy(node.credential(), claim.signature()))
        .map(
            node ->
                holder.provedBy(
                    new Claim(node.chain(), claim.serverSite(), claim.signature()),
                    node.credential()))
        .orElse(holder);
  }

  /**
   * A cached ticket may since have expired or been revoked, which the directory checks at each use.
   */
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
