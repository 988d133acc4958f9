package io.weft.site;

import io.weft.internal.text.Text;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Replaces each {@code ${NAME}} in an attribute with that environment variable. It does not expand
 * the result again.
 *
 * @param environment null where users must not influence the values
 */
record VariableExpander(@Nullable Map<String, String> environment, ErrorCollector errors) {
  /** Expands a value and parses it. What the parser refuses is recorded as an error. */
  <T> Optional<T> parse(XmlElement.Value value, Function<String, T> parser) {
    try {
      return expand(value).map(parser);
    } catch (IllegalArgumentException e) {
      errors.add(value.line(), Text.reason(e));
      return Optional.empty();
    }
  }

  /** Returns the text of a value, or nothing after recording an error. */
  Optional<String> expand(XmlElement.Value value) {
    int before = errors.count();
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
        errors.add(value.line(), "no } closes a ${ in this value; $${ is a plain ${");
        return Optional.empty();
      }
      out.append(lookUp(text.substring(start + 2, end).strip(), value.line()));
      if (out.length() > XmlParser.MAX_BYTES) {
        errors.add(value.line(), "with its variables this value is over the limit of 1 MiB");
        return Optional.empty();
      }
      done = end + 1;
    }
    out.append(text, done, text.length());
    return errors.count() == before ? Optional.of(out.toString().strip()) : Optional.empty();
  }

  private String lookUp(String name, int line) {
    if (environment == null) {
      errors.add(line, "a policy takes variables only in <settings>, since users set them");
      return "";
    }
    String found = environment.get(name);
    if (found == null) {
      errors.add(
          line,
          "the environment variable %s is not set%s; set it, or write the value here"
              .formatted(
                  ErrorPhrases.quote(name), ErrorPhrases.suggestion(name, environment.keySet())));
      return "";
    }
    return found;
  }
}
