package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.shell.Terminal;
import io.weft.cli.status.Access;
import io.weft.cli.status.StatusServer;
import io.weft.cli.status.Subject;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command serves its status, if it does. */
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
          "The token that --http asks for, and needs beyond loopback. Default: WEFT_HTTP_TOKEN.")
  @Nullable Path tokenFile;

  private @Nullable Access access;

  /** Reports a mistake before anything has started. */
  void check() throws ConfigException {
    if (address != null) {
      access = Access.of(address, tokenFile, System.getenv());
    } else if (tokenFile != null) {
      throw new ConfigException("--http-token-file guards a status server: start one with --http");
    }
  }

  /** Starts the server, if {@link #check} has found that one is wanted. */
  @Nullable StatusServer serve(Subject subject) throws IOException {
    if (access == null) {
      return null;
    }
    StatusServer server = StatusServer.start(access, subject);
    Terminal.note("the status page is at " + server.uri());
    return server;
  }
}
