package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.concurrent.atomic.LongAdder;

/** Sends refusals to clients, and logs and counts them. */
final class Refusals {
  /** The work for one client. */
  interface Service {
    void run() throws IOException;
  }

  private final EventLog log;
  private final LongAdder count = new LongAdder();

  Refusals(EventLog log) {
    this.log = log;
  }

  /** Runs a service, reports how it failed if it did, and closes the client. */
  void attend(Client client, Service service) {
    try {
      service.run();
    } catch (Refusal | ProtocolException e) {
      log.auditRefusal(client, Text.reason(e));
      tally(client.toString(), Text.reason(e));
      client.refuse(Text.reason(e));
    } catch (IOException e) {
      LOG.debug("dropped " + client + ": " + Text.reason(e));
    } finally {
      // A link that is no longer open is delivering its last bytes, and closes by itself.
      if (client.link.isOpen()) {
        client.link.close();
      }
    }
  }

  /** Records the refusal of a client that has presented no valid ticket. */
  void note(String address, String reason) {
    log.auditRefusal(address, reason);
    tally(address, reason);
  }

  private void tally(String whom, String reason) {
    count.increment();
    log.event("refused " + whom + ": " + reason);
  }

  long count() {
    return count.sum();
  }
}
