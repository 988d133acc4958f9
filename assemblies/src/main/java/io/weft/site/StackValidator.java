package io.weft.site;

import io.weft.spi.Assembly;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Checks an assembly against what its components declare. */
public final class StackValidator {
  private StackValidator() {}

  /**
   * Returns the first unknown component or attribute, bad value or impossible order, with the valid
   * values and the nearest match. For a valid stack it asks only for the components in it.
   */
  public static Optional<String> problem(Assembly assembly, ComponentCatalog catalog) {
    List<String> problems = problems(assembly, catalog);
    return problems.isEmpty() ? withdrawn(assembly, catalog) : Optional.of(problems.getFirst());
  }

  /** Returns the first attribute value that its component no longer supports, with the advice. */
  static Optional<String> withdrawn(Assembly assembly, ComponentCatalog catalog) {
    for (Assembly.Layer layer : assembly.layers()) {
      for (Map.Entry<String, String> given : layer.attributes().entrySet()) {
        Optional<String> advice =
            catalog
                .find(layer.component())
                .flatMap(component -> ParameterKind.ATTRIBUTE.find(component, given.getKey()))
                .flatMap(attribute -> attribute.whyWithdrawn(given.getValue()));
        if (advice.isPresent()) {
          return Optional.of(
              "%s:%s=%s is no longer supported: %s"
                  .formatted(layer.component(), given.getKey(), given.getValue(), advice.get()));
        }
      }
    }
    return Optional.empty();
  }

  static List<String> problems(Assembly assembly, ComponentCatalog catalog) {
    List<String> problems = new ArrayList<>();
    List<Descriptor> stack = new ArrayList<>(assembly.layers().size());
    for (Assembly.Layer layer : assembly.layers()) {
      Descriptor component = catalog.find(layer.component()).orElse(null);
      if (component == null) {
        problems.add(unknownComponent(layer.component(), catalog));
        continue;
      }
      stack.add(component);
      for (Map.Entry<String, String> given : layer.attributes().entrySet()) {
        ParameterKind.ATTRIBUTE
            .problem(component, given.getKey(), given.getValue())
            .ifPresent(problems::add);
      }
    }
    if (stack.size() == assembly.layers().size()) {
      orderProblem(stack, catalog).ifPresent(problems::add);
    }
    return problems;
  }

  static String unknownComponent(String name, ComponentCatalog catalog) {
    List<String> names = catalog.names();
    return names.contains(name)
        ? "the component " + name + " is installed but did not start; see \"weft components\""
        : "unknown component " + ErrorPhrases.quote(name) + ErrorPhrases.choices(name, names);
  }

  /** Returns why these components cannot stand on each other, top first. */
  static Optional<String> orderProblem(List<Descriptor> stack, ComponentCatalog catalog) {
    boolean encrypted = false;
    for (int i = 0; i < stack.size(); i++) {
      Descriptor layer = stack.get(i);
      boolean bottom = i == stack.size() - 1;
      if (isDriver(layer) && !bottom) {
        return impossible(
            stack,
            layer.name() + " is a driver, so it must come last; stacks are written top first");
      }
      if (!isDriver(layer) && bottom) {
        return impossible(
            stack,
            "it must end in a driver, one of: " + namesOf(catalog, StackValidator::isDriver));
      }
      if (layer.has(Trait.NEEDS_ENCRYPTION) && !encrypted) {
        return impossible(
            stack,
            layer.name()
                + " passes through a third party, so it needs an encrypting layer above it, one of: "
                + namesOf(catalog, StackValidator::encrypts));
      }
      if (repeats(stack, i, Trait.SHARES)) {
        return impossible(stack, "only one layer can share its link");
      }
      // Lanes would multiply, and a peer could ask for any number of links.
      if (repeats(stack, i, Trait.STRIPES)) {
        return impossible(stack, "only one layer can stripe");
      }
      encrypted |= encrypts(layer);
    }
    return Optional.empty();
  }

  private static boolean repeats(List<Descriptor> stack, int index, Trait trait) {
    return stack.get(index).has(trait)
        && stack.subList(0, index).stream().anyMatch(above -> above.has(trait));
  }

  /** Returns why a stack, valid in itself, cannot lead to the rendezvous. */
  static Optional<String> bootstrapProblem(List<Descriptor> stack, ComponentCatalog catalog) {
    Predicate<Descriptor> dials =
        layer -> isDriver(layer) && !layer.has(Trait.HOST_ONLY) && catalog.dials(layer.name());
    if (stack.size() == 2 && encrypts(stack.getFirst()) && dials.test(stack.getLast())) {
      return Optional.empty();
    }
    return impossible(
        stack,
        "<bootstrap> takes an encrypting layer (%s) over one driver that can dial a rendezvous (%s)"
            .formatted(namesOf(catalog, StackValidator::encrypts), namesOf(catalog, dials)));
  }

  /**
   * Returns why a stack cannot carry a control channel, which is what finds paths and shares them.
   */
  static Optional<String> controlProblem(Assembly stack, ComponentCatalog catalog) {
    return stack.layers().stream()
        .flatMap(layer -> catalog.find(layer.component()).stream())
        .filter(
            layer -> layer.has(Trait.MOVES) || layer.has(Trait.SHARES) || layer.has(Trait.STRIPES))
        .findFirst()
        .map(
            layer ->
                layer.name()
                    + " is for data connections; a control channel is shared and reopened without it");
  }

  private static boolean isDriver(Descriptor layer) {
    return layer.kind() == Descriptor.Kind.DRIVER;
  }

  private static boolean encrypts(Descriptor layer) {
    return layer.has(Trait.ENCRYPTS);
  }

  private static Optional<String> impossible(List<Descriptor> stack, String why) {
    String names = String.join("/", stack.stream().map(Descriptor::name).toList());
    return Optional.of("impossible stack " + names + ": " + why);
  }

  private static String namesOf(ComponentCatalog catalog, Predicate<Descriptor> wanted) {
    return ErrorPhrases.list(
        catalog.names().stream()
            .filter(name -> catalog.find(name).filter(wanted).isPresent())
            .toList());
  }
}
