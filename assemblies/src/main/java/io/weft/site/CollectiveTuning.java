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
    ErrorCollector errors = new ErrorCollector(file.toString());
    VariableExpander variables = new VariableExpander(environment, errors);
    List<CollectiveTuning> all = new ArrayList<>();
    for (XmlElement child : XmlParser.parse(XmlParser.readBytes(file), errors).children()) {
      if (child.name().equals(ELEMENT)) {
        entries(child, variables, errors)
            .ifPresent(
                entries -> all.add(new CollectiveTuning(file + ":" + child.line(), entries)));
      }
    }
    errors.throwIfAny();
    return all;
  }

  static Optional<String> entries(
      XmlElement element, VariableExpander variables, ErrorCollector errors) {
    element.expectAttributes(errors, "tune");
    element.expectNoChildren(errors);
    XmlElement.Value tune = element.attributes().get("tune");
    if (tune == null) {
      errors.add(element.line(), "<collectives> lacks the attribute tune, as in bcast:@ring");
      return Optional.empty();
    }
    return variables.expand(tune);
  }
}
