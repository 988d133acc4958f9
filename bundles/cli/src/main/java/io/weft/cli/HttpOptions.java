package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.shell.Terminal;
import io.weft.cli.status.HttpAccess;
import io.weft.cli.status.StatusServer;
import io.weft.cli.status.StatusSource;
import io.weft.internal.audit.AuditLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the HTTP status server. */
final class HttpOptions {
  @Option(
      names = "--http",
      paramLabel = "[ADDR:]PORT",
      order = 40,
      description =
          "Serve a status page, /health, /metrics and /status.json. With no address: on 127.0.0.1.")
  @Nullable String address;

  @Option(
      names = "--http-token-file",
      paramLabel = "FILE",
      order = 41,
      description =
          "The token that HTTP clients must give. Required beyond loopback. Default: WEFT_HTTP_TOKEN.")
  @Nullable Path tokenFile;

  @Option(
      names = "--shared",
      order = 41,
      description =
          "Let every user of this host use --http. Default: only you, unless it has a token.")
  boolean shared;

  private @Nullable HttpAccess access;

  /** Validates the options before anything has started. */
  void check() throws ConfigException {
    if (address != null) {
      access = HttpAccess.of(address, tokenFile, System.getenv());
    } else if (tokenFile != null) {
      throw new ConfigException("--http-token-file needs a status server: start one with --http");
    } else if (shared) {
      throw new ConfigException(
          "--shared opens a status server to other users: start one with --http");
    }
  }

  /** Starts the server if {@code --http} was given. Call {@link #check} first. */
  @Nullable StatusServer serve(StatusSource source, Optional<AuditLog> audit) throws IOException {
    if (access == null) {
      return null;
    }
    StatusServer server =
        StatusServer.start(access, access.users(shared, audit, Terminal::error), source);
    Terminal.note("the status page is at " + server.uri());
    return server;
  }
}
