package io.weft.cli;

import static io.weft.cli.ComponentsCommand.word;
import static io.weft.cli.Markdown.code;
import static io.weft.cli.Markdown.plain;

import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import java.util.List;

/** Generates the component reference. */
final class ComponentPage {
  private ComponentPage() {}

  static String of(List<Descriptor> components) {
    Markdown page =
        new Markdown()
            .block("# Component reference")
            .block(
                "[Components](../guides/components.md) explains traits, attributes and settings.")
            .table(
                List.of("Component", "Kind", "Traits", "Wire version"),
                components.stream().map(ComponentPage::summary).toList());
    for (Descriptor component : components) {
      page.block("## " + component.name())
          .block(plain(component.summary()))
          .table(List.of("Attribute", "Meaning", "Values", "Default"), rows(component.attributes()))
          .table(List.of("Setting", "Meaning", "Values", "Default"), rows(component.settings()));
    }
    return page.toString();
  }

  private static List<String> summary(Descriptor component) {
    return List.of(
        Markdown.link(component.name()),
        word(component.kind()),
        String.join(", ", ComponentsCommand.traits(component)),
        Integer.toString(component.wireVersion()));
  }

  private static List<List<String>> rows(List<Attribute> attributes) {
    return attributes.stream()
        .map(
            attribute ->
                List.of(
                    code(attribute.name()),
                    plain(attribute.summary()),
                    plain(attribute.validValues()),
                    attribute.defaultValue().map(Markdown::code).orElse("")))
        .toList();
  }
}
