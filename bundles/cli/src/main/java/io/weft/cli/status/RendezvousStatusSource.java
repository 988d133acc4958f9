package io.weft.cli.status;

import io.weft.internal.net.LocalHostName;
import io.weft.rendezvous.GridView;
import io.weft.rendezvous.Rendezvous;
import java.util.Optional;

/** The status of a rendezvous, which covers the whole grid. */
public record RendezvousStatusSource(Rendezvous server) implements StatusSource {
  @Override
  public String name() {
    return "rendezvous " + LocalHostName.describe(server.address());
  }

  @Override
  public Optional<String> problem() {
    return server.trouble();
  }

  @Override
  public GridView view() throws InterruptedException {
    return server.view();
  }

  @Override
  public void addMetrics(Metrics out) {
    Rendezvous.Counters now = server.counters();
    out.gauge("rendezvous_nodes", "Nodes registered at this server.", now.nodes());
    out.gauge(
        "rendezvous_ticket_expiry_timestamp_seconds",
        "When this server's ticket expires.",
        server.expires().getEpochSecond());
    out.counter("rendezvous_routed_messages", "Messages passed on.", now.routedMessages());
    out.counter("rendezvous_relayed_links", "Links that were relayed.", now.relayedLinks());
    out.counter("rendezvous_relayed_bytes", "Bytes relayed, both ways.", now.relayedBytes());
    out.counter("rendezvous_refusals", "Clients refused or dropped.", now.refusals());
  }
}
