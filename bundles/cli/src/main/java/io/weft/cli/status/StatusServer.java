package io.weft.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.weft.cli.forward.LocalUserCheck;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Serves health, metrics, JSON and the status page over HTTP. It is read-only. */
public final class StatusServer implements Closeable {
  /** The JDK's server has no other way to set its limits. The times are in seconds. */
  private static final Map<String, String> LIMITS =
      Map.of(
          "jdk.httpserver.maxConnections", "128",
          "sun.net.httpserver.maxReqHeaderSize", "32768",
          "sun.net.httpserver.maxReqTime", "10",
          "sun.net.httpserver.maxRspTime", "60");

  /** The content security policy: even if a name were parsed as markup, no script would run. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:;"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'";

  /** Responses are cached, so the cost does not grow with the number of clients. */
  private static final Duration CACHE_TIME = Duration.ofMillis(500);

  private static final String TEXT = "text/plain; charset=utf-8";
  private static final String JSON = "application/json";

  @SuppressWarnings("ArrayRecordComponent") // The body is only written out.
  private record Response(int status, String type, byte[] body) {
    Response(int status, String type, Object text) {
      this(status, type, (text.toString().stripTrailing() + "\n").getBytes(UTF_8));
    }
  }

  private record Cached(Response status, Response metrics, Deadline expiry) {}

  private final HttpAccess access;
  private final LocalUserCheck users;
  private final StatusSource source;
  private final HttpServer server;
  private final ExecutorService threads =
      Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("weft-http").factory());

  /** Guarded by this. */
  private @Nullable Cached cached;

  private StatusServer(
      HttpAccess access, LocalUserCheck users, StatusSource source, HttpServer server) {
    this.access = access;
    this.users = users;
    this.source = source;
    this.server = server;
  }

  /** Starts to listen, and returns. */
  public static StatusServer start(HttpAccess access, LocalUserCheck users, StatusSource source)
      throws IOException {
    LIMITS.forEach(System.getProperties()::putIfAbsent);
    HttpServer server;
    try {
      server = HttpServer.create(access.address, 0);
    } catch (IOException e) {
      throw new IOException(
          "cannot serve --http on " + Text.hostPort(access.address) + ": " + Text.reason(e), e);
    }
    StatusServer status = new StatusServer(access, users, source, server);
    server.createContext("/", status::serve);
    server.setExecutor(status.threads);
    server.start();
    return status;
  }

  public URI uri() {
    return URI.create("http://" + Text.hostPort(server.getAddress()) + "/");
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response = respond(exchange);
      Headers headers = exchange.getResponseHeaders();
      headers.set("Content-Type", response.type());
      headers.set("Content-Security-Policy", POLICY);
      headers.set("X-Content-Type-Options", "nosniff");
      headers.set("Cache-Control", "no-store");
      if (exchange.getRequestMethod().equals("HEAD")) {
        exchange.sendResponseHeaders(response.status(), -1);
      } else {
        exchange.sendResponseHeaders(response.status(), response.body().length);
        exchange.getResponseBody().write(response.body());
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  private Response respond(HttpExchange exchange) throws IOException, InterruptedException {
    Optional<String> refusal =
        users.whyRefused(exchange.getRemoteAddress(), exchange.getLocalAddress());
    if (refusal.isPresent()) {
      exchange.getResponseHeaders().set("Connection", "close");
      return new Response(403, TEXT, refusal.get());
    }
    Headers request = exchange.getRequestHeaders();
    if (!access.allowsHost(request.getFirst("Host"))) {
      return new Response(403, TEXT, "with no token, this server answers only as localhost");
    }
    if (!access.allows(request.getFirst("Authorization"))) {
      exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"Weft\"");
      return new Response(401, TEXT, "give the token as a bearer token, or as any user's password");
    }
    if (!List.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
      exchange.getResponseHeaders().set("Allow", "GET, HEAD");
      return new Response(405, TEXT, "only GET and HEAD are served");
    }
    return switch (exchange.getRequestURI().getPath()) {
      case "/" -> asset("index.html", "text/html");
      case "/page.css" -> asset("page.css", "text/css");
      case "/page.js" -> asset("page.js", "text/javascript");
      case "/map.js" -> asset("map.js", "text/javascript");
      case "/layout.js" -> asset("layout.js", "text/javascript");
      case "/health" -> health();
      case "/metrics" -> cached().metrics();
      case "/status.json" -> cached().status();
      default -> new Response(404, TEXT, "there are /, /health, /metrics and /status.json");
    };
  }

  private static Response asset(String name, String type) throws IOException {
    try (InputStream in = requireNonNull(StatusServer.class.getResourceAsStream(name))) {
      return new Response(200, type + "; charset=utf-8", in.readAllBytes());
    }
  }

  private Response health() throws InterruptedException {
    Optional<String> problem = source.problem();
    return new Response(problem.isEmpty() ? 200 : 503, JSON, health(problem));
  }

  private static Json health(Optional<String> problem) {
    return new Json().put("ok", problem.isEmpty()).put("trouble", problem.orElse(null));
  }

  private synchronized Cached cached() throws InterruptedException {
    if (cached == null || cached.expiry().expired()) {
      GridSnapshot grid = new GridSnapshot(source.view());
      Optional<String> problem = source.problem();
      Json status =
          new Json()
              .put("name", source.name())
              .put("time", Instant.now().truncatedTo(ChronoUnit.SECONDS))
              .putAll(health(problem))
              .putAll(grid.toJson());
      Metrics metrics = new Metrics();
      metrics.gauge("healthy", "1 if /health reports ok, else 0.", problem.isEmpty() ? 1 : 0);
      source.addMetrics(metrics);
      grid.addMetrics(metrics);
      cached =
          new Cached(
              new Response(200, JSON, status),
              new Response(200, "text/plain; version=0.0.4; charset=utf-8", metrics),
              Deadline.after(CACHE_TIME));
    }
    return cached;
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
