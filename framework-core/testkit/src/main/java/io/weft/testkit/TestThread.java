package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.fail;

import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.function.Executable;

/** A call on a thread of its own, whose outcome the test collects. */
final class TestThread {
  enum ThreadKind {
    PLATFORM,
    VIRTUAL
  }

  /** The native methods in which a selector sleeps, while its thread counts as runnable. */
  private static final Set<String> NATIVE_WAITS = Set.of("wait", "poll", "poll0");

  private final Thread thread;
  private volatile @Nullable Throwable thrown;

  private TestThread(ThreadKind kind, Executable body) {
    Thread.Builder builder =
        kind == ThreadKind.VIRTUAL ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
    thread = builder.name("contract-task").unstarted(() -> run(body));
  }

  static TestThread start(Executable body) {
    return start(ThreadKind.PLATFORM, body);
  }

  static TestThread start(ThreadKind kind, Executable body) {
    TestThread task = new TestThread(kind, body);
    task.thread.start();
    return task;
  }

  /** Starts a call that must block, and returns once it sleeps. */
  static TestThread blocked(ThreadKind kind, Executable body) throws Exception {
    TestThread task = start(kind, body);
    task.awaitBlockedOrDone();
    if (!task.thread.isAlive()) {
      fail("the call ended where it should have blocked", task.thrown);
    }
    return task;
  }

  private void run(Executable body) {
    try {
      body.execute();
    } catch (Throwable e) {
      thrown = e;
    }
  }

  /** Waits until the call sleeps or has ended. */
  void awaitBlockedOrDone() throws Exception {
    Eventually.holds(
        this::isBlockedOrDone, () -> "the call still keeps its thread busy" + stackTrace());
  }

  private boolean isBlockedOrDone() {
    return switch (thread.getState()) {
      case WAITING, TIMED_WAITING, TERMINATED -> true;
      case NEW, BLOCKED -> false;
      case RUNNABLE -> {
        StackTraceElement[] stack = thread.getStackTrace();
        yield stack.length > 0
            && stack[0].isNativeMethod()
            && NATIVE_WAITS.contains(stack[0].getMethodName());
      }
    };
  }

  void interrupt() {
    thread.interrupt();
  }

  /** Waits for the call, which must succeed. */
  void join() throws InterruptedException {
    awaitEnd();
    if (thrown != null) {
      fail("a call on another thread failed: " + thrown, thrown);
    }
  }

  /** Waits for the call, which must throw that. */
  <X extends Throwable> X failure(Class<X> type) throws InterruptedException {
    awaitEnd();
    assertNotNull(
        thrown, () -> "the call returned, and should have thrown " + type.getSimpleName());
    return assertInstanceOf(type, thrown, "what the call threw");
  }

  private void awaitEnd() throws InterruptedException {
    if (!thread.join(Eventually.LIMIT)) {
      fail("the call has not ended after " + Eventually.LIMIT.toSeconds() + " s" + stackTrace());
    }
  }

  private String stackTrace() {
    return Arrays.stream(thread.getStackTrace())
        .map(frame -> "\n    in " + frame)
        .collect(Collectors.joining());
  }
}
