package io.weft.site;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Replaces each {@code ${NAME}} in an attribute with that environment variable. It does not expand
 * the result again.
 */
final class VariableExpander {
  /** Null where users must have no say. */
  private final @Nullable Map<String, String> environment;

  private final ErrorCollector mistakes;

  VariableExpander(@Nullable Map<String, String> environment, ErrorCollector mistakes) {
    this.environment = environment;
    this.mistakes = mistakes;
  }

  /** Returns the text of a value, or nothing after noting a mistake. */
  Optional<String> expand(XmlElement.Value value) {
    int before = mistakes.count();
    String text = value.text();
    StringBuilder out = new StringBuilder();
    int done = 0;
    for (int start; (start = text.indexOf("${", done)) >= 0; ) {
      out.append(text, done, start);
      if (start > done && text.charAt(start - 1) == '$') {
        out.append('{');
        done = start + 2;
        continue;
      }
      int end = text.indexOf('}', start);
      if (end < 0) {
        // The value is not quoted, since it may be a password.
        mistakes.add(value.line(), "no } closes a ${ in this value; $${ is a plain ${");
        return Optional.empty();
      }
      out.append(lookUp(text.substring(start + 2, end).strip(), value.line()));
      if (out.length() > XmlParser.MAX_BYTES) {
        mistakes.add(value.line(), "with its variables this value is over the limit of 1 MiB");
        return Optional.empty();
      }
      done = end + 1;
    }
    out.append(text, done, text.length());
    return mistakes.count() == before ? Optional.of(out.toString().strip()) : Optional.empty();
  }

  private String lookUp(String name, int line) {
    if (environment == null) {
      mistakes.add(line, "a policy takes variables only in <settings>, since users set them");
      return "";
    }
    String found = environment.get(name);
    if (found == null) {
      mistakes.add(
          line,
          "the environment variable %s is not set%s; set it, or write the value here"
              .formatted(
                  ErrorPhrases.quote(name), ErrorPhrases.suggestion(name, environment.keySet())));
      return "";
    }
    return found;
  }
}
