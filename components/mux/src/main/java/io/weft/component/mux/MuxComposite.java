package io.weft.component.mux;

import io.weft.spi.Attribute;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;

/** The {@code mux} layer: multiplexes this node's connections to one peer over a shared link. */
final class MuxComposite implements Component {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION,
              Descriptor.Kind.COMPOSITE,
              "mux",
              "Has connections to one peer share a link.")
          .withWireVersion(2)
          .withTraits(Trait.SHARES)
          .withSetting(
              Attribute.size(
                  "memory",
                  "The most that all of a node's streams may hold unread. Without it, 256m or a quarter of the heap.",
                  "1m",
                  "64g"));

  // The message that the initiator sends.
  private static final int STREAM = 1;
  private static final int NUMBER = 1;
  private static final int WINDOW = 2;

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  /** Once the shared link is open, neither end waits for an answer from the other. */
  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    Host host = setup.host();
    TicketBudget.Pool pool =
        host.keep(
            TicketBudget.Pool.class, () -> TicketBudget.Pool.of(host.settings().find("memory")));
    TicketBudget budget = new TicketBudget(pool, setup.peer().ticket());
    MuxSession session = setup.shareBelow(MuxSession.class, MuxSession::start, deadline);
    long earlyCredit = setup.inBand() ? MuxStream.EARLY_CREDIT : 0;
    if (setup.initiator()) {
      MuxStream stream = setup.own(session.open(earlyCredit, budget));
      setup.send(
          new FieldWriter(STREAM)
              .number(NUMBER, stream.number)
              .number(WINDOW, stream.firstWindow)
              .toBytes());
      return stream;
    }
    Fields theirs = Fields.parse(setup.receive(deadline));
    return setup.own(
        session.accept(theirs.number(NUMBER), theirs.number(WINDOW), earlyCredit, budget));
  }
}
