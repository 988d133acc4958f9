package io.weft.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.text.Glob;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;

/**
 * The parsed {@code built-in.xml}: the default stacks, gateways and bootstrap stack. Loading it
 * starts no component, since a test validates the file instead.
 *
 * @param components those of all its stacks, on a host with any adapter
 * @param mediumAttributes those that its rules give to drivers, to select what carries the bytes
 */
record BuiltInRules(
    Assembly bootstrap,
    List<String> gateways,
    List<StackRule> rules,
    Set<String> components,
    Set<String> mediumAttributes) {
  private static final String FILE = "built-in.xml";

  static final BuiltInRules INSTANCE = load();

  /** Returns whether a driver has each value of {@code named} that selects what carries bytes. */
  boolean sameMedium(Assembly.Layer named, Assembly.Layer driver) {
    for (String attribute : mediumAttributes) {
      String value = named.attributes().get(attribute);
      if (value != null && !value.equalsIgnoreCase(driver.attributes().get(attribute))) {
        return false;
      }
    }
    return true;
  }

  private static BuiltInRules load() {
    XmlElement root;
    try (InputStream in =
        Objects.requireNonNull(BuiltInRules.class.getResourceAsStream(FILE), FILE)) {
      root = XmlParser.parse(new String(in.readAllBytes(), UTF_8), new ErrorCollector(FILE));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    StringJoiner bootstrap = new StringJoiner("/");
    List<String> gateways = new ArrayList<>();
    List<StackRule> rules = new ArrayList<>();
    Set<String> components = new HashSet<>();
    Set<String> mediumAttributes = new HashSet<>();
    for (XmlElement child : root.children()) {
      switch (child.name()) {
        case "rule" -> {
          StackRule rule = rule(child);
          for (Assembly stack : rule.stacks()) {
            stack.layers().forEach(layer -> components.add(layer.component()));
            mediumAttributes.addAll(stack.driver().attributes().keySet());
          }
          if (StackRule.anyExists(rule.paths())) {
            rules.add(rule);
          }
        }
        case "settings" -> child.children().forEach(gateway -> gateways.add(gateway.name()));
        default -> child.children().forEach(layer -> bootstrap.add(layer.name()));
      }
    }
    return new BuiltInRules(
        Assembly.parse(bootstrap.toString()),
        List.copyOf(gateways),
        List.copyOf(rules),
        Set.copyOf(components),
        Set.copyOf(mediumAttributes));
  }

  private static StackRule rule(XmlElement element) {
    List<Assembly> stacks = new ArrayList<>();
    int autoIndex = StackRule.NO_AUTO;
    for (String stack : element.text("use", "").split("\\s+", -1)) {
      if (stack.equals(StackRule.AUTO)) {
        autoIndex = stacks.size();
      } else {
        stacks.add(Assembly.parse(stack));
      }
    }
    boolean control = element.text("channel", "data").equals("control");
    return new StackRule(
        PeerPatterns.parse(element.text("peer", "*")),
        control ? null : new Glob(element.text("service", "*")),
        element.text(StackRule.IF_EXISTS, StackRule.ALWAYS),
        List.copyOf(stacks),
        autoIndex);
  }
}
