package io.weft.it.fabrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.ffi.NativeStruct;
import io.weft.internal.ffi.StructField;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Has the C compiler check every size, offset and constant of the bindings against the headers. */
class BindingsTest {
  @TempDir Path folder;

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "io.weft.internal.ffi.Libc, errno.h fcntl.h poll.h sys/epoll.h sys/ioctl.h sys/mman.h sys/resource.h sys/socket.h",
    "io.weft.component.rdma.VerbsHeader, infiniband/verbs.h",
    "io.weft.component.ucx.UcpHeader, ucp/api/ucp.h",
    "io.weft.component.ofi.FabricHeader, rdma/fi_cm.h rdma/fi_tagged.h rdma/fi_errno.h"
  })
  void theHeadersAgree(Class<?> binding, String headers) throws Exception {
    List<String> claims = claims(binding);

    assertTrue(claims.size() > 10, claims::toString);
    assertEquals("", compile(headers, claims));
  }

  @Test
  void aWrongOffsetIsCaught() throws Exception {
    StructField wrong = new NativeStruct("struct pollfd", 8).field("events", 6, 2);

    assertTrue(compile("poll.h", List.of(claim(wrong))).contains("static assertion failed"));
  }

  private static List<String> claims(Class<?> binding) throws IllegalAccessException {
    List<String> claims = new ArrayList<>();
    for (var member : binding.getDeclaredFields()) {
      member.setAccessible(true);
      switch (Modifier.isStatic(member.getModifiers()) ? member.get(null) : null) {
        case NativeStruct struct ->
            claims.add("sizeof(%s) == %s".formatted(struct.type(), struct.bytes()));
        case StructField field -> claims.add(claim(field));
        case Number number -> claims.add("(long) (%s) == %sL".formatted(member.getName(), number));
        case null, default -> {}
      }
    }
    return claims;
  }

  private static String claim(StructField field) {
    return "offsetof(%1$s, %2$s) == %3$s && sizeof(((%1$s *) 0)->%2$s) == %4$s"
        .formatted(field.struct().type(), field.member(), field.offset(), field.bytes());
  }

  /** Returns the compiler's complaints. */
  private String compile(String headers, List<String> claims) throws Exception {
    StringBuilder source = new StringBuilder("#include <stddef.h>\n");
    Stream.of(headers.split(" ")).forEach(header -> source.append("#include <" + header + ">\n"));
    claims.forEach(claim -> source.append("_Static_assert(%1$s, \"%1$s\");\n".formatted(claim)));
    Path file = Files.writeString(folder.resolve("claims.c"), source);
    var command = new ProcessBuilder("gcc", "-fsyntax-only", "-w", file.toString());
    command.environment().put("LC_ALL", "C");
    Process gcc = command.redirectErrorStream(true).start();
    String output = new String(gcc.getInputStream().readAllBytes(), UTF_8);
    return gcc.waitFor() == 0 ? "" : "gcc failed: " + output;
  }
}
