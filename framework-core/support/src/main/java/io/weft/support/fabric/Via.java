package io.weft.support.fabric;

import io.weft.spi.Attribute;
import io.weft.spi.Values;
import java.util.Locale;

/** The transports that a library may use, for one that also runs without fabric hardware. */
public enum Via {
  ANY,
  FABRIC,
  TCP,
  SHM;

  /** The attribute of a driver that has this choice. */
  public static final Attribute ATTRIBUTE =
      Attribute.choice(
              "via",
              "What the library may use: what it finds best, or only fabric hardware, TCP or shared memory.",
              "any",
              "fabric",
              "tcp",
              "shm")
          .withDefault("any");

  /** Returns it as an assembly spells it. */
  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static Via of(Values attributes) {
    return valueOf(attributes.text(ATTRIBUTE.name()).toUpperCase(Locale.ROOT));
  }
}
