package io.weft.runtime;

import io.weft.Finding;
import io.weft.internal.text.Text;
import io.weft.runtime.concurrent.Futures;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Collects the findings of {@link NodeDiagnostics}. */
final class FindingList {
  private final List<Finding> found = new ArrayList<>();

  void add(String subject, Finding.Level level, String text) {
    found.add(new Finding(subject, level, Text.printable(text)));
  }

  /** Returns the step's result, or notes each line of its failure as a problem. */
  <T> Optional<T> attempt(String subject, Futures.Call<T> step) {
    try {
      return Optional.of(step.run());
    } catch (IOException e) {
      Text.reason(e).lines().forEach(line -> add(subject, Finding.Level.PROBLEM, line));
      return Optional.empty();
    }
  }

  List<Finding> list() {
    return List.copyOf(found);
  }
}
