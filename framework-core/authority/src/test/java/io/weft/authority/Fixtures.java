package io.weft.authority;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.trust.Authorities;
import io.weft.trust.Grant;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;

/** What the tests of this package share. */
final class Fixtures {
  static final List<InetSocketAddress> HERE =
      List.of(InetSocketAddress.createUnresolved("127.0.0.1", 7400));
  static final Duration DAY = Duration.ofDays(1);

  private Fixtures() {}

  static Grant nodes(String site, String names) {
    return new Grant(Role.NODE, site, names);
  }

  /** Returns the ticket of the first of {@code links}, each of which the next one signed. */
  static Ticket ticket(Issuer root, Issuer... links) throws GeneralSecurityException {
    List<X509Certificate> chain = Stream.of(links).map(link -> link.certificate).toList();
    return Ticket.of(HERE, Authorities.of(root.certificate), chain, links[0].key);
  }

  static void assertFails(Class<? extends Exception> type, Executable action, String... phrases) {
    String message = assertThrows(type, action).getMessage();
    for (String phrase : phrases) {
      assertTrue(message.contains(phrase), message);
    }
  }
}
