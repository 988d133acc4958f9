package io.weft.rendezvous.relay;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;

class RelayLoopTest {
  @Test
  void aLinkThatBrokeBeforeItsCopyingBeganIsNotKept() throws Exception {
    try (RelayLoop loop = new RelayLoop()) {
      WeakReference<BlockingLink> link = copyFromClosedLink(loop);
      for (Deadline end = Deadline.after(Duration.ofSeconds(10));
          !link.refersTo(null) && !end.expired(); ) {
        System.gc();
        Thread.sleep(20);
      }
      assertTrue(link.refersTo(null));
    }
  }

  private static WeakReference<BlockingLink> copyFromClosedLink(RelayLoop loop) throws IOException {
    BlockingLink link = new BlockingLink(new SocketLink(SocketChannel.open()), "a client");
    link.close();
    try (RelayLoop.Route route = loop.add(link, link, new LongAdder())) {
      assertInstanceOf(RelayLoop.SourceDone.class, route.copyUntilStopped());
    }
    return new WeakReference<>(link);
  }
}
