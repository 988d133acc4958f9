package io.weft.runtime.bootstrap;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.MemberEvent;
import io.weft.MemberWatcher;
import io.weft.NodeName;
import io.weft.VirtualAddresses;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.NodeChanged;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The events that follow from a rendezvous's messages, on a clock that the test moves. */
class MemberViewTest {
  private final MemberView view = new MemberView(this::answer, () -> this.nanos);
  private List<Entry> registered = List.of(entry("a", 1), entry("b", 1));
  private long nanos;
  private long request;
  private boolean watching;
  private MemberWatcher watcher;

  private static Entry entry(String name, long incarnation) {
    return new Entry(
        new NodeName(name, "lyon"),
        incarnation,
        "127.0.0.1:1",
        Instant.now(),
        VirtualAddresses.fromInt(0xf0000001),
        "alice");
  }

  private void answer(BootstrapMessage message) {
    watching = message instanceof BootstrapMessage.WatchNodes;
    if (message instanceof BootstrapMessage.WatchNodes watch) {
      request = watch.request();
      try {
        view.receive(new NodeList(request, registered, true));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private void joins(Entry entry) throws IOException {
    view.receive(new NodeChanged(request, entry.name(), Optional.of(entry), OptionalLong.empty()));
  }

  private void goes(String name, OptionalLong departed) throws IOException {
    view.receive(new NodeChanged(request, new NodeName(name, "lyon"), Optional.empty(), departed));
  }

  private void pass(Duration time) {
    nanos += time.toNanos();
    view.expire();
  }

  private static List<String> events(MemberWatcher from) throws IOException {
    List<String> events = new ArrayList<>();
    Optional<MemberEvent> next = from.poll(Duration.ZERO);
    while (next.isPresent()) {
      events.add(next.get().kind() + " " + next.get().member().name());
      next = from.poll(Duration.ZERO);
    }
    return events;
  }

  @BeforeEach
  void watch() throws IOException {
    watcher = view.watch();
    assertEquals(List.of("JOINED a.lyon", "JOINED b.lyon"), events(watcher));
  }

  @Test
  void aNodeThatHangsUpLeavesAtOnceAndASilentOneAfterItsTimeToReturn() throws IOException {
    goes("a", OptionalLong.of(1));
    goes("b", OptionalLong.empty());
    pass(MemberView.TIME_TO_RETURN.minusMillis(1));
    assertEquals(List.of("LEFT a.lyon"), events(watcher));
    pass(Duration.ofMillis(1));
    assertEquals(List.of("LEFT b.lyon"), events(watcher));
  }

  @Test
  void aNewProcessOfTheSameNameIsADepartureAndAJoin() throws IOException {
    joins(entry("a", 2));
    assertEquals(List.of("LEFT a.lyon", "JOINED a.lyon"), events(watcher));
  }

  @Test
  void afterARestartOfTheRendezvousOnlyTheDifferencesAreReported() throws IOException {
    goes("a", OptionalLong.empty());
    view.lost();
    pass(Duration.ofHours(1));
    registered = List.of(entry("c", 1));
    view.rejoined();
    pass(Duration.ofSeconds(3));
    joins(entry("a", 1));
    pass(MemberView.TIME_TO_RETURN);
    assertEquals(List.of("JOINED c.lyon", "LEFT b.lyon"), events(watcher));
  }

  @Test
  void theQueueOfAWatcherThatDoesNotReadIsBoundedAndStillAddsUp() throws IOException {
    goes("a", OptionalLong.of(1));
    for (int i = 0; i < 5 * MemberEventQueue.MIN_LIMIT; i++) {
      joins(entry("brief", i));
    }
    List<String> events = events(watcher);
    assertTrue(events.size() <= MemberEventQueue.MIN_LIMIT, () -> events.size() + " events");
    assertEquals("LEFT a.lyon", events.getFirst());
    for (int i = 1; i < events.size(); i++) {
      assertEquals(i % 2 == 1 ? "JOINED brief.lyon" : "LEFT brief.lyon", events.get(i));
    }
    assertEquals("JOINED brief.lyon", events.getLast());
  }

  @Test
  void theRequestEndsWithTheLastWatcher() throws IOException {
    MemberWatcher second = view.watch();
    assertEquals(List.of("JOINED a.lyon", "JOINED b.lyon"), events(second));
    assertEquals(List.of(), events(watcher));
    watcher.close();
    assertThrows(ClosedChannelException.class, watcher::take);
    assertTrue(watching);
    second.close();
    assertEquals(false, watching);
  }
}
