package io.weft.it;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the classes or {@code CLASS#METHOD}s that it is given, and prints a line for each result. It
 * is for tests that need a JVM with another kernel, library or environment.
 */
public final class Suite implements TestExecutionListener {
  public static final String PASSED = "passed ";
  static final String FAILED = "FAILED ";

  private long startNanos = System.nanoTime();
  private boolean failed;

  public static void main(String[] names) {
    var request = LauncherDiscoveryRequestBuilder.request();
    for (String name : names) {
      request.selectors(
          DiscoverySelectors.parse((name.contains("#") ? "method:" : "class:") + name)
              .orElseThrow());
    }
    Suite suite = new Suite();
    LauncherFactory.create()
        .execute(request.filters(EngineFilter.includeEngines("junit-jupiter")).build(), suite);
    System.exit(suite.failed ? 1 : 0);
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    failed = true;
    System.out.println(FAILED + test.getUniqueId() + " was skipped: " + reason);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    boolean passed = result.getStatus() == TestExecutionResult.Status.SUCCESSFUL;
    if (test.isTest() || !passed) {
      long now = System.nanoTime();
      System.out.printf(
          "%s%s %d ms%n",
          passed ? PASSED : FAILED,
          test.getUniqueId().replaceAll("\\[engine.*?\\]|[a-z.]+\\.|\\[[a-z-]+:|\\(.*?\\)|\\]", ""),
          (now - startNanos) / 1_000_000);
      startNanos = now;
      result.getThrowable().ifPresent(thrown -> thrown.printStackTrace(System.out));
    }
    failed |= !passed;
  }
}
