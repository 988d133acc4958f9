package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;

/**
 * Fails a test class that leaves behind a thread (platform or virtual), a descriptor, a mapping of
 * shared memory or a file in {@code /dev/shm}. Use it as {@code @ExtendWith(LeakCheck.class)}.
 *
 * <p>It compares this process before the class and after its {@code AfterAll} methods, which must
 * close the nodes, since an open node keeps resources warm. What is still winding down gets 40
 * seconds. The JDK's and JUnit's own lasting threads and descriptors do not count. Other processes
 * do not disturb it, but other tests that run in this JVM at the same time do.
 *
 * <p>A file counts if this process had it open or mapped at the end of a test, or if Weft named it
 * after this process. Where there is no {@code /proc}, only threads are checked.
 */
public final class LeakCheck
    implements BeforeAllCallback, AfterTestExecutionCallback, AfterAllCallback {
  private static final Namespace NAMESPACE = Namespace.create(LeakCheck.class);

  private record Baseline(ResourceSnapshot holdings, Set<Path> olderFiles, Set<Path> usedFiles) {}

  /** For JUnit. */
  public LeakCheck() {}

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    var baseline = new Baseline(ResourceSnapshot.now(), ownFiles(), ConcurrentHashMap.newKeySet());
    context.getStore(NAMESPACE).put(Baseline.class, baseline);
  }

  @Override
  public void afterTestExecution(ExtensionContext context) throws IOException {
    baseline(context).usedFiles().addAll(ownFiles());
  }

  @Override
  public void afterAll(ExtensionContext context) throws Exception {
    Baseline baseline = baseline(context);
    Eventually.holds(
        () -> ResourceSnapshot.now().beyond(baseline.holdings()).isEmpty(),
        () ->
            "these leaked:\n"
                + String.join("\n", ResourceSnapshot.now().beyond(baseline.holdings())));
    baseline.usedFiles().addAll(ownFiles());
    baseline.usedFiles().removeAll(baseline.olderFiles());
    assertEquals(
        List.of(), baseline.usedFiles().stream().filter(Files::exists).toList(), "leaked files");
  }

  private static Baseline baseline(ExtensionContext context) {
    Baseline baseline = context.getStore(NAMESPACE).get(Baseline.class, Baseline.class);
    if (baseline == null) {
      throw new IllegalStateException("put LeakCheck on the test class, not on a method");
    }
    return baseline;
  }

  private static Set<Path> ownFiles() throws IOException {
    return ResourceSnapshot.sharedMemoryFiles(ProcessHandle.current().pid());
  }
}
