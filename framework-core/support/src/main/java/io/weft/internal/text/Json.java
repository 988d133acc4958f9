package io.weft.internal.text;

import io.weft.spi.Secrets;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A JSON object on one line of ASCII, with its members in the order in which they were put. */
public final class Json {
  private final StringJoiner members = new StringJoiner(",", "{", "}");

  /**
   * Adds a member. A {@code Double} keeps three decimals. Whatever is no number, boolean, list,
   * {@code Json} or null becomes a string, in which secrets are redacted.
   */
  public Json put(String name, @Nullable Object value) {
    members.add(quote(name) + ":" + encode(value));
    return this;
  }

  /** Adds a string that is not redacted. */
  public Json putSecret(String name, String secret) {
    members.add(quote(name) + ":" + quote(secret));
    return this;
  }

  public Json putAll(Json other) {
    members.merge(other.members);
    return this;
  }

  /** Prints it as a line of standard output. */
  public void print() {
    System.out.println(members);
  }

  private static String encode(@Nullable Object value) {
    if (value instanceof Double number) {
      return Double.isFinite(number)
          ? BigDecimal.valueOf(number).setScale(3, RoundingMode.HALF_UP).toPlainString()
          : "null";
    }
    if (value instanceof List<?> list) {
      return list.stream().map(Json::encode).collect(Collectors.joining(",", "[", "]"));
    }
    boolean bare =
        value == null
            || value instanceof Number
            || value instanceof Boolean
            || value instanceof Json;
    return bare ? String.valueOf(value) : quote(Secrets.redact(String.valueOf(value)));
  }

  private static String quote(String text) {
    StringBuilder out = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '"' || c == '\\') {
        out.append('\\').append(c);
      } else if (c == '\n') {
        out.append("\\n");
      } else if (c < ' ' || c > '~') {
        out.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        out.append(c);
      }
    }
    return out.append('"').toString();
  }

  @Override
  public String toString() {
    return members.toString();
  }
}
