package io.weft.site;

import io.weft.ConfigException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A {@code <collectives>} element of a site file. MPI gives its text a meaning.
 *
 * @param origin the file and the line
 */
public record CollectiveTuning(String origin, String entries) {
  static final String ELEMENT = "collectives";

  /** Reads these elements, in their order, and looks at no others. */
  public static List<CollectiveTuning> read(Path file, Map<String, String> environment)
      throws ConfigException {
    ErrorCollector mistakes = new ErrorCollector(file.toString());
    VariableExpander variables = new VariableExpander(environment, mistakes);
    List<CollectiveTuning> all = new ArrayList<>();
    for (XmlElement child : XmlParser.parse(XmlParser.bytesOf(file), mistakes).children()) {
      if (child.name().equals(ELEMENT)) {
        entries(child, variables, mistakes)
            .ifPresent(
                entries -> all.add(new CollectiveTuning(file + ":" + child.line(), entries)));
      }
    }
    mistakes.throwIfAny();
    return all;
  }

  static Optional<String> entries(
      XmlElement element, VariableExpander variables, ErrorCollector mistakes) {
    element.expectAttributes(mistakes, "tune");
    element.expectNoChildren(mistakes);
    XmlElement.Value tune = element.attributes().get("tune");
    if (tune == null) {
      mistakes.add(element.line(), "<collectives> lacks the attribute tune, as in bcast:@ring");
      return Optional.empty();
    }
    return variables.expand(tune);
  }
}
