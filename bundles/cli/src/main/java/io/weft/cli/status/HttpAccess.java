package io.weft.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import io.weft.cli.forward.LocalUserCheck;
import io.weft.cli.forward.SocketAddresses;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Text;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The status server's listening address and its authentication. */
public final class HttpAccess {
  /** Where the token is, unless it is in a file. */
  public static final String VARIABLE = "WEFT_HTTP_TOKEN";

  private static final int MAX_TOKEN_FILE_BYTES = 1024;
  private static final Pattern TOKEN = Pattern.compile("[!-~]{16,256}");
  private static final Pattern LOOPBACK_HOST =
      Pattern.compile("(?i)(localhost|127(\\.[0-9]{1,3}){3}|\\[::1])(:[0-9]+)?");

  final InetSocketAddress address;
  private final Optional<String> token;

  private HttpAccess(InetSocketAddress address, Optional<String> token) {
    this.address = address;
    this.token = token;
  }

  /**
   * Reads the options, and binds nothing.
   *
   * @param where {@code ADDR:PORT}, or a port alone for 127.0.0.1
   * @throws ConfigException if the token is bad, or there is none and the address is no loopback
   */
  public static HttpAccess of(
      String where, @Nullable Path tokenFile, Map<String, String> environment)
      throws ConfigException {
    InetSocketAddress address = SocketAddresses.toListenOnTcp(where);
    String token =
        tokenFile == null
            ? environment.getOrDefault(VARIABLE, "")
            : SecretFiles.read(tokenFile, "token", "--http-token-file", MAX_TOKEN_FILE_BYTES);
    if (tokenFile == null && token.isBlank()) {
      if (!address.getAddress().isLoopbackAddress()) {
        throw new ConfigException(
            "--http %s reaches beyond this machine, so it needs a token: give --http-token-file or"
                    .formatted(Text.hostPort(address))
                + " set WEFT_HTTP_TOKEN, or listen on 127.0.0.1");
      }
      return new HttpAccess(address, Optional.empty());
    }
    if (!TOKEN.matcher(token.strip()).matches()) {
      throw new ConfigException(
          "the token in %s must be 16 to 256 ASCII characters with no space; make one with: %s"
              .formatted(tokenFile != null ? tokenFile : VARIABLE, "openssl rand -hex 16"));
    }
    return new HttpAccess(address, Optional.of(token.strip()));
  }

  /** Returns the check of clients' Unix users, which is off if there is a token. */
  public LocalUserCheck users(boolean shared, Optional<AuditLog> audit, Consumer<String> log) {
    return new LocalUserCheck(address, shared || token.isPresent(), audit, log);
  }

  /**
   * Checks the Host header. Without a token, a web site could otherwise read the status through a
   * visitor's browser by DNS rebinding.
   */
  boolean allowsHost(@Nullable String host) {
    return token.isPresent() || host == null || LOOPBACK_HOST.matcher(host).matches();
  }

  /** Accepts the token as a bearer token, or as any user's password in basic authentication. */
  boolean allows(@Nullable String authorization) {
    return token.isEmpty()
        || (authorization != null
            && MessageDigest.isEqual(
                presentedToken(authorization).getBytes(UTF_8), token.get().getBytes(UTF_8)));
  }

  private static String presentedToken(String authorization) {
    String[] parts = authorization.strip().split(" +", 2);
    String value = parts[parts.length - 1];
    try {
      return switch (parts[0].toLowerCase(Locale.ROOT)) {
        case "bearer" -> value;
        case "basic" -> {
          String login = new String(Base64.getDecoder().decode(value), UTF_8);
          yield login.substring(login.indexOf(':') + 1);
        }
        default -> "";
      };
    } catch (IllegalArgumentException notBase64) {
      return "";
    }
  }
}
