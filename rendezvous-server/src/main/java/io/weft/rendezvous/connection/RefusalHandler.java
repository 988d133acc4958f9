package io.weft.rendezvous.connection;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.concurrent.atomic.LongAdder;

/** Sends refusals to clients, and logs and counts them. */
public final class RefusalHandler {
  /** The work for one client. */
  public interface Service {
    void run() throws IOException;
  }

  private final EventLog log;
  private final LongAdder count = new LongAdder();

  public RefusalHandler(EventLog log) {
    this.log = log;
  }

  /** Runs a service, reports how it failed if it did, and closes the client. */
  public void serve(TlsConnection client, Service service) {
    try {
      service.run();
    } catch (RefusedException | ProtocolException e) {
      log.auditRefusal(client, Text.reason(e));
      record(client.toString(), Text.reason(e));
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
  public void refuseUnauthenticated(String address, String reason) {
    log.auditRefusal(address, reason);
    record(address, reason);
  }

  private void record(String client, String reason) {
    count.increment();
    log.event("refused " + client + ": " + reason);
  }

  public long count() {
    return count.sum();
  }
}
