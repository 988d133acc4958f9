package io.weft.site;

import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import java.util.List;
import java.util.Optional;

/** The two kinds of named value that a component declares. */
enum ParameterKind {
  ATTRIBUTE("attribute", "is an attribute, so it belongs in an <assembly>"),
  SETTING("setting", "is a setting, so it belongs under <settings> in the site file");

  private final String word;
  private final String whereItBelongs;

  ParameterKind(String word, String whereItBelongs) {
    this.word = word;
    this.whereItBelongs = whereItBelongs;
  }

  /** Returns why {@code component} does not take this name and value. */
  Optional<String> problem(Descriptor component, String name, String value) {
    Attribute declared = find(component, name).orElse(null);
    if (declared == null) {
      return Optional.of(unknown(component, name));
    }
    return isKnown(declared, value)
        ? Optional.empty()
        : Optional.of(
            "bad value %s for %s of %s; expected %s"
                .formatted(
                    ErrorPhrases.quote(declared.shown(value)),
                    name,
                    component.name(),
                    declared.validValues()));
  }

  /** A withdrawn value is no error in a file. {@link StackValidator#withdrawn} reports it. */
  boolean isKnown(Attribute declared, String value) {
    return declared.accepts(value)
        || (this == ATTRIBUTE && declared.whyWithdrawn(value).isPresent());
  }

  Optional<Attribute> find(Descriptor component, String name) {
    for (Attribute attribute : declaredBy(component)) {
      if (attribute.name().equals(name)) {
        return Optional.of(attribute);
      }
    }
    return Optional.empty();
  }

  String unknown(Descriptor component, String name) {
    ParameterKind other = this == SETTING ? ATTRIBUTE : SETTING;
    if (other.find(component, name).isPresent()) {
      return name + " of " + component.name() + " " + other.whereItBelongs;
    }
    List<String> valid = declaredBy(component).stream().map(Attribute::name).toList();
    return "unknown %s %s of %s%s"
        .formatted(
            word, ErrorPhrases.quote(name), component.name(), ErrorPhrases.choices(name, valid));
  }

  private List<Attribute> declaredBy(Descriptor component) {
    return this == SETTING ? component.settings() : component.attributes();
  }
}
