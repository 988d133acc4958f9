package io.weft.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.text.Json;
import io.weft.spi.Deadline;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Headless Chromium, driven through its DevTools pipe. It has a network namespace of its own, whose
 * only way out is a Unix socket that leads to one status server.
 */
final class Browser implements AutoCloseable {
  /** Where the browser finds the status server. */
  static final String HOST = "127.0.0.1:8080";

  private static final String SCRIPT =
      """
      PATH=$PATH:/usr/sbin:/sbin
      exec 3<&0 4>&1 </dev/null >&2
      ip link set lo up
      socat TCP-LISTEN:8080,bind=127.0.0.1,fork UNIX-CONNECT:bridge,retry=600,interval=0.1 &
      until ss -Hltn | grep -q :8080; do sleep 0.05; done
      HOME=$PWD TMPDIR=$PWD chromium --headless --no-sandbox --no-zygote --disable-gpu --no-proxy-server \\
        --disable-background-networking --disable-component-update --disable-extensions \\
        --no-first-run --remote-debugging-pipe --user-data-dir=profile about:blank
      """;

  private final Path log;
  private final Process bridge;
  private final Process chromium;
  private final String session;
  private int lastCall;

  /** Starts one that keeps its files in an empty folder. */
  Browser(Path folder, StatusServer server) throws IOException {
    log = folder.resolve("log");
    bridge =
        start(folder, "socat", "UNIX-LISTEN:bridge,fork", "TCP:" + server.uri().getAuthority());
    chromium =
        start(
            folder, "unshare", "-rn", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", SCRIPT);
    String target = call(null, "Target.createTarget", new Json().put("url", "about:blank"));
    Json attach = new Json().put("targetId", field(target, "targetId")).put("flatten", true);
    session = field(call(null, "Target.attachToTarget", attach), "sessionId");
    call("Emulation.setFocusEmulationEnabled", new Json().put("enabled", true));
  }

  private Process start(Path folder, String... command) throws IOException {
    return new ProcessBuilder(command)
        .directory(folder.toFile())
        .redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()))
        .start();
  }

  void open(String address) throws IOException {
    // Json.put would redact the password in the address.
    String result = call("Page.navigate", new Json().putSecret("url", address));
    assertFalse(result.contains("errorText"), result);
  }

  /** Returns the value of a JavaScript expression as text, or the error that it gives. */
  String evaluate(String expression) throws IOException {
    String script =
        "{ let v; try { v = (%s) } catch (e) { v = e } encodeURIComponent(v) }"
            .formatted(expression);
    String answer = call("Runtime.evaluate", new Json().put("expression", script));
    return answer.contains("\"value\"") ? URLDecoder.decode(field(answer, "value"), UTF_8) : answer;
  }

  void await(String expected, String expression) throws IOException, InterruptedException {
    for (Deadline deadline = WatchedGrid.soon(); !deadline.expired(); Thread.sleep(200)) {
      if (evaluate(expression).equals(expected)) {
        return;
      }
    }
    assertEquals(expected, evaluate(expression), evaluate("document.body.innerText"));
  }

  String call(String method, Json parameters) throws IOException {
    return call(session, method, parameters);
  }

  private String call(String within, String method, Json parameters) throws IOException {
    Json call = new Json().put("id", ++lastCall).put("method", method).put("params", parameters);
    OutputStream out = chromium.getOutputStream();
    out.write(((within == null ? call : call.put("sessionId", within)) + "\0").getBytes(UTF_8));
    out.flush();
    while (true) {
      String message = nextMessage();
      if (message.startsWith("{\"id\":" + lastCall + ",")) {
        return message;
      }
    }
  }

  private String nextMessage() throws IOException {
    ByteArrayOutputStream message = new ByteArrayOutputStream();
    for (int next; (next = chromium.getInputStream().read()) != 0; message.write(next)) {
      if (next < 0) {
        throw new EOFException("Chromium has ended: " + Files.readString(log));
      }
    }
    return message.toString(UTF_8);
  }

  static String field(String message, String name) {
    Matcher value = Pattern.compile("\"" + name + "\":\"([^\"]*)\"").matcher(message);
    assertTrue(value.find(), message);
    return value.group(1);
  }

  /** The end of the namespace's first process ends all others in it, before it is reported. */
  @Override
  public void close() {
    chromium.children().forEach(ProcessHandle::destroyForcibly);
    bridge.destroy();
    chromium.onExit().join();
    bridge.onExit().join();
  }
}
