package io.weft.site;

import io.weft.ConfigException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The contents of a site file at one moment, and what an agent needs to know of them. Two are equal
 * if their bytes are. It is not thread-safe.
 */
public final class SiteFileText {
  /** The variables that stand for the settings of a gateway, in no file. */
  public static final List<String> GATEWAY_VARIABLES = GatewayVariables.NAMES;

  private static final Pattern VARIABLE = Pattern.compile("\\$\\{([^${}]*+)}");

  private final Path file;
  private final byte[] bytes;
  private @Nullable XmlElement root;

  /** Holds what was read from that file. */
  public SiteFileText(Path file, byte[] bytes) {
    this.file = file;
    this.bytes = bytes.clone();
  }

  /** Reads a file, and does not parse it yet. */
  public static SiteFileText read(Path file) throws ConfigException {
    return new SiteFileText(file, XmlParser.readBytes(file));
  }

  private XmlElement root() throws ConfigException {
    if (root == null) {
      root = XmlParser.parse(bytes, new ErrorCollector(file.toString()));
    }
    return root;
  }

  /**
   * Returns what {@code <agent>} lists, in its order.
   *
   * @throws ConfigException with one line, {@code FILE:LINE: what is wrong}, for each error
   */
  public List<AgentService> agentServices(Map<String, String> environment) throws ConfigException {
    ErrorCollector errors = new ErrorCollector(file.toString());
    VariableExpander variables = new VariableExpander(environment, errors);
    List<AgentService> services = new ArrayList<>();
    for (XmlElement child : root().children()) {
      if (child.name().equals(AgentService.ELEMENT)) {
        AgentService.checkStructure(child, errors);
        errors.throwIfAny();
        services.addAll(AgentService.read(file.toString(), child, variables));
      }
    }
    errors.throwIfAny();
    return services;
  }

  /** Returns the variables on which the file's meaning depends, apart from its {@code <agent>}. */
  public Set<String> ruleVariables() throws ConfigException {
    Set<String> names = new TreeSet<>();
    for (XmlElement child : root().children()) {
      if (!child.name().equals(AgentService.ELEMENT)) {
        addVariables(child, names);
      }
    }
    return names;
  }

  private static void addVariables(XmlElement element, Set<String> names) {
    for (XmlElement.Value value : element.attributes().values()) {
      VARIABLE.matcher(value.text()).results().forEach(found -> names.add(found.group(1).strip()));
    }
    element.children().forEach(child -> addVariables(child, names));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SiteFileText text && Arrays.equals(bytes, text.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }
}
