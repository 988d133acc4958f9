package io.weft.cli.shell;

import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.ResourceBundle;

/**
 * The kind of a network path, from the best to the worst. It follows from the driver's traits. A
 * rendezvous loads no drivers, so {@code scripts/reference} writes the kinds of the shipped ones to
 * a resource.
 */
public enum PathKind {
  LOCAL,
  FABRIC,
  DIRECT,
  /** The driver is a plug-in. */
  OTHER,
  GATEWAY,
  RELAY;

  /** Returns the kind that a driver's traits give it. */
  public static PathKind of(Descriptor driver) {
    if (driver.has(Trait.NEEDS_ENCRYPTION)) {
      return driver.has(Trait.RELAYED) ? RELAY : GATEWAY;
    }
    return driver.has(Trait.HOST_ONLY) ? LOCAL : driver.has(Trait.FABRIC) ? FABRIC : DIRECT;
  }

  /** Returns the kind of the driver that has this name. */
  public static PathKind of(String driver) {
    ResourceBundle shipped = ResourceBundle.getBundle("io.weft.cli.shell.path-kinds", Locale.ROOT);
    return shipped.containsKey(driver) ? valueOf(shipped.getString(driver)) : OTHER;
  }

  /** Returns a count of 0 for each kind, since an alert needs its series to exist at zero. */
  public static Map<String, Long> zeroCounts() {
    Map<String, Long> counts = new LinkedHashMap<>();
    for (PathKind kind : values()) {
      counts.put(kind.toString(), 0L);
    }
    return counts;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
