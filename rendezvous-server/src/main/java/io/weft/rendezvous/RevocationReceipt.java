package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.trust.RevocationList;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.security.cert.CRLException;
import java.util.Optional;

/**
 * The answer of a rendezvous to a published revocation list, which it floods to the whole grid.
 *
 * @param before the list of that authority that it had before
 * @param problem why it will not have the new list after a restart
 */
public record RevocationReceipt(Optional<RevocationList> before, Optional<String> problem) {
  /** Gives a list to the rendezvous at that address. Any ticket of the grid will do. */
  public static RevocationReceipt send(
      RevocationList list, Ticket ticket, InetSocketAddress address, Rendezvous.Dialer dialer)
      throws IOException {
    TlsConnection server = TlsConnection.connect(address, dialer::dial, new Trust(ticket));
    try (BlockingLink _ = server.link) {
      Deadline deadline = Deadline.after(TlsConnection.ANSWER_TIMEOUT);
      server.send(new BootstrapMessage.Revoked(list.encode()), deadline);
      return switch (server.receive(deadline)) {
        case BootstrapMessage.Published answer ->
            new RevocationReceipt(
                answer.list().length == 0
                    ? Optional.empty()
                    : Optional.of(RevocationList.decode(answer.list())),
                Optional.of(answer.problem()).filter(problem -> !problem.isEmpty()));
        case BootstrapMessage.Refused refused ->
            throw new IOException("it says: " + refused.reason());
        default -> throw new ProtocolException("it did not answer as a rendezvous does");
      };
    } catch (CRLException e) {
      throw new IOException("its answer is bad: " + Text.reason(e), e);
    }
  }
}
