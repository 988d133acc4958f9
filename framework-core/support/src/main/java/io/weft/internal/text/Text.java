package io.weft.internal.text;

import io.weft.spi.Secrets;
import java.net.InetSocketAddress;
import java.nio.file.AccessDeniedException;

/** Formats text for messages and logs, and removes secrets and control characters from it. */
public final class Text {
  private static final int MAX_FOREIGN_CHARS = 1000;

  private Text() {}

  /**
   * Shortens text from another party to one line that has no secret and no terminal control
   * characters.
   */
  public static String printable(String foreign) {
    String text = Secrets.redact(foreign);
    StringBuilder out = new StringBuilder();
    for (int at = 0, count = 0; at < text.length() && count < MAX_FOREIGN_CHARS; count++) {
      int c = text.codePointAt(at);
      out.appendCodePoint(isControl(c) ? '?' : c);
      at += Character.charCount(c);
    }
    return out.toString();
  }

  private static boolean isControl(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          true;
      default -> false;
    };
  }

  /** Returns a failure's message without secrets, or its kind if it has none. */
  public static String reason(Throwable failure) {
    String message = failure.getMessage();
    return message == null || message.isBlank()
        ? failure.getClass().getSimpleName()
        : Secrets.redact(message);
  }

  /** As {@link #reason}, but says that access was denied, where the JDK gives only the path. */
  public static String fileReason(Throwable failure) {
    return failure instanceof AccessDeniedException ? "permission denied" : reason(failure);
  }

  /** Quotes a word for a shell, if it needs that. */
  public static String shellWord(String word) {
    return word.matches("[\\w./:@%+=-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  /** Writes an address as {@code HOST:PORT}, with brackets round an IPv6 host and no look-up. */
  public static String hostPort(InetSocketAddress address) {
    String host = address.getHostString();
    return (host.indexOf(':') >= 0 ? "[" + host + "]" : host) + ":" + address.getPort();
  }
}
