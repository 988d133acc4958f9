package io.weft.cli.jvm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WeftClassPathTest {
  private final MiddlewareAdapter orb = new MiddlewareAdapter(List.of("orb", "log"), List.of());
  private final MiddlewareAdapter rpc = new MiddlewareAdapter(List.of("rpc", "log"), List.of());

  private List<String> given(MiddlewareAdapter... chosen) {
    return Stream.of("core-1.0.jar", "orb-3.9.jar", "orb-tools-1.jar", "rpc-1.jar", "log-2.jar")
        .filter(
            jar -> WeftClassPath.isWanted(Path.of("lib", jar), List.of(orb, rpc), List.of(chosen)))
        .toList();
  }

  @Test
  void aProgramSeesTheJarsOfOnlyTheAdaptersThatItAskedFor() {
    assertEquals(List.of("core-1.0.jar", "orb-tools-1.jar"), given());
    assertEquals(
        List.of("core-1.0.jar", "orb-3.9.jar", "orb-tools-1.jar", "log-2.jar"), given(orb));
  }
}
