package io.weft.cli;

import io.weft.Engine.Installed;
import io.weft.Engine.Inventory;
import io.weft.cli.shell.Terminal;
import io.weft.internal.text.Json;
import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import io.weft.spi.Launcher;
import io.weft.spi.Trait;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description = {
      "List the installed components and what they accept.",
      "It also says why a component or a jar cannot be used. It needs no ticket."
    },
    footer = {"  weft components", "  weft components --plugins ./plugins --json"})
final class ComponentsCommand extends Subcommand {
  @Mixin PluginsOption plugins = new PluginsOption();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    try (Launcher.Lease lease = plugins.launch()) {
      Inventory inventory = lease.engine().inventory();
      for (Installed component : inventory.components()) {
        if (json.enabled) {
          toJson(component).print();
        } else {
          print(component);
        }
      }
      for (String problem : inventory.problems()) {
        if (json.enabled) {
          new Json().put("problem", problem).print();
        } else {
          Terminal.result("problem: " + problem);
        }
      }
    }
    return DONE;
  }

  private static void print(Installed component) {
    Descriptor descriptor = component.descriptor();
    Terminal.result(
        descriptor.name() + " (" + word(descriptor.kind()) + "): " + descriptor.summary());
    Terminal.result(
        "  bundle     %s, wire version %s, score %s"
            .formatted(component.bundle(), descriptor.wireVersion(), descriptor.score()));
    if (!traits(descriptor).isEmpty()) {
      Terminal.result("  traits     " + String.join(", ", traits(descriptor)));
    }
    descriptor.attributes().forEach(attribute -> print("  attribute  ", attribute));
    descriptor.settings().forEach(setting -> print("  setting    ", setting));
    component.whyUnused().ifPresent(why -> Terminal.result("  unused     " + why));
  }

  private static void print(String label, Attribute attribute) {
    Terminal.result(label + attribute.name() + ": " + attribute.summary());
    Terminal.result(
        " ".repeat(label.length() + 2)
            + attribute.validValues()
            + attribute.defaultValue().map(value -> "; default " + value).orElse(""));
  }

  private static Json toJson(Installed component) {
    Descriptor descriptor = component.descriptor();
    return new Json()
        .put("name", descriptor.name())
        .put("kind", word(descriptor.kind()))
        .put("summary", descriptor.summary())
        .put("bundle", component.bundle())
        .put("wire_version", descriptor.wireVersion())
        .put("score", descriptor.score())
        .put("traits", traits(descriptor))
        .put("attributes", toJson(descriptor.attributes()))
        .put("settings", toJson(descriptor.settings()))
        .put("usable", component.whyUnused().isEmpty())
        .put("why_unused", component.whyUnused().orElse(null));
  }

  private static List<Json> toJson(List<Attribute> attributes) {
    return attributes.stream()
        .map(
            attribute ->
                new Json()
                    .put("name", attribute.name())
                    .put("summary", attribute.summary())
                    .put("values", attribute.validValues())
                    .put("default", attribute.defaultValue().orElse(null)))
        .toList();
  }

  static List<String> traits(Descriptor descriptor) {
    return Arrays.stream(Trait.values())
        .filter(descriptor::has)
        .map(ComponentsCommand::word)
        .toList();
  }

  static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
