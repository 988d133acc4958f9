package io.weft.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.ConnectFailedException;
import io.weft.ConnectFailedException.Reason;
import io.weft.ServiceListing;
import io.weft.internal.lifecycle.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class ServiceSurveyTest {
  @Test
  void silentNodesAreNamedAndDoNotKeepTheOthersFromBeingAsked() throws Exception {
    List<String> silent = IntStream.range(0, 100).mapToObj(i -> "silent" + i).sorted().toList();
    CountDownLatch interrupted = new CountDownLatch(silent.size());
    ServiceListing listing =
        ServiceSurvey.run(
            Stream.concat(silent.stream(), Stream.of("web", "gone", "strict", "cut")).toList(),
            Duration.ofSeconds(3),
            node ->
                switch (node) {
                  case "web" -> List.of("http");
                  case "gone" -> throw new ConnectFailedException(Reason.NO_SUCH_NODE, "left");
                  case "strict" -> throw new ConnectFailedException(Reason.REFUSED, "policy");
                  case "cut" -> throw new ConnectFailedException(Reason.NO_PATH, "no path");
                  default -> neverAnswer(interrupted);
                });

    assertEquals(Map.of("web", List.of("http"), "strict", List.of()), listing.byNode());
    assertEquals("no path", listing.unanswered().get("cut"));
    assertEquals(silent, List.copyOf(listing.unanswered().tailMap("d").keySet()));
    interrupted.await();
  }

  private static List<String> neverAnswer(CountDownLatch interrupted) throws IOException {
    try {
      Threads.sleep(Duration.ofHours(1));
      return List.of();
    } finally {
      interrupted.countDown();
    }
  }
}
