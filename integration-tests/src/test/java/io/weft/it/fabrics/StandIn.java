package io.weft.it.fabrics;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.internal.ffi.NativeMemory;
import io.weft.it.WeftProcess;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A library of {@code src/test/resources/stand-ins}, which behaves as hardware is said to. One JVM
 * builds it and describes a host, and another one runs on that host and controls it.
 */
public enum StandIn {
  VERBS("verbs.c", "libibverbs.so.1"),
  FABRIC("fabric.c", "libfabric.so.1");

  private final String source;
  private final String file;

  StandIn(String source, String file) {
    this.source = source;
    this.file = file;
  }

  /** Compiles it into the folder of a host, whose {@code /sys/class} will have these files. */
  public void build(Path host, Map<String, String> classFiles) throws Exception {
    for (var entry : classFiles.entrySet()) {
      Path path = host.resolve("class").resolve(entry.getKey());
      Files.createDirectories(path.getParent());
      Files.writeString(path, entry.getValue() + "\n");
    }
    try (var text = StandIn.class.getResourceAsStream("/stand-ins/" + source)) {
      Files.copy(text, host.resolve(source));
    }
    String compile =
        "gcc -shared -fPIC -DREAL_LIBRARY=\\\"$(gcc -print-file-name=\"$1\")\\\" -o \"$1\" \"$0\"";
    var builder = new ProcessBuilder("sh", "-c", compile, source, file).directory(host.toFile());
    try (WeftProcess gcc = new WeftProcess(builder)) {
      assertEquals(0, gcc.awaitExit(), gcc::toString);
    }
  }

  /** Starts a command on such a host, which has no network but the loopback that it shares. */
  public static WeftProcess start(Path host, ProcessBuilder command) throws IOException {
    String script = "mount --bind \"$0/class\" /sys/class && exec \"$@\"";
    command.command().addAll(0, List.of("unshare", "--mount", "sh", "-c", script, "" + host));
    command.environment().put("LD_LIBRARY_PATH", host.toString());
    return new WeftProcess(command);
  }

  /** Replaces the adapters, as the library's first comment describes. */
  void configure(String adapters) {
    call("standin_configure", adapters, 0);
  }

  long count(String what) {
    return call("standin_count", what, 0);
  }

  /** Has an adapter report an event of {@code enum ibv_event_type}. */
  void raise(String adapter, int event) {
    call("standin_raise", adapter, event);
  }

  @SuppressWarnings("restricted")
  private long call(String name, String text, int number) {
    try (NativeMemory memory = new NativeMemory()) {
      return new Function(SymbolLookup.libraryLookup(file, Arena.global()).findOrThrow(name))
          .call(memory.string(text), number);
    }
  }
}
