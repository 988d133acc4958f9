package io.weft.spi;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All that a component declares about itself. It is immutable: each {@code with} returns a copy.
 *
 * {@snippet :
 * Descriptor.of(Component.SPI_VERSION, Descriptor.Kind.FILTER, "xor", "Flips bits.")
 *     .withAttribute(Attribute.number("mask", "The bits to flip.", 1, 255).withDefault("255"));
 * }
 */
public final class Descriptor {
  /** Where a component can stand in an assembly. */
  public enum Kind {
    /** At the bottom: it moves bytes. */
    DRIVER,
    /** Above one link, whose bytes it changes. */
    FILTER,
    /** Above any number of links, side by side or one after another. */
    COMPOSITE
  }

  private final int spiVersion;
  private final Kind kind;
  private final String name;
  private final String summary;

  // Assigned only on a fresh copy, before it is returned.
  private int wireVersion = 1;
  private int score;
  private Set<Trait> traits = Set.of();
  private List<Attribute> attributes = List.of();
  private List<Attribute> settings = List.of();

  private Descriptor(int spiVersion, Kind kind, String name, String summary) {
    this.spiVersion = spiVersion;
    this.kind = kind;
    this.name = Assembly.checkWord("component name", name);
    this.summary = summary;
  }

  /**
   * Declares a component with wire version 1, score 0 and nothing else.
   *
   * @param spiVersion always {@link Component#SPI_VERSION}
   * @param name lower-case letters, digits and hyphens
   * @param summary one sentence for {@code weft components}
   */
  public static Descriptor of(int spiVersion, Kind kind, String name, String summary) {
    return new Descriptor(spiVersion, kind, name, summary);
  }

  /** Sets the version of the component's bytes and messages. Both ends must have the same. */
  public Descriptor withWireVersion(int version) {
    Descriptor copy = copy();
    copy.wireVersion = version;
    return copy;
  }

  /** Sets the score. Of two installed components with one name, the higher score serves. */
  public Descriptor withScore(int newScore) {
    Descriptor copy = copy();
    copy.score = newScore;
    return copy;
  }

  /** Sets the guarantees and demands. */
  public Descriptor withTraits(Trait... newTraits) {
    Descriptor copy = copy();
    copy.traits = Set.of(newTraits);
    return copy;
  }

  /** Adds an attribute. It is written in an assembly, so a peer can choose it: bound it. */
  public Descriptor withAttribute(Attribute attribute) {
    Descriptor copy = copy();
    copy.attributes = Stream.concat(attributes.stream(), Stream.of(attribute)).toList();
    return copy;
  }

  /** Adds a setting. It is a local fact, written under {@code <settings>} in the site file. */
  public Descriptor withSetting(Attribute setting) {
    Descriptor copy = copy();
    copy.settings = Stream.concat(settings.stream(), Stream.of(setting)).toList();
    return copy;
  }

  private Descriptor copy() {
    Descriptor copy = new Descriptor(spiVersion, kind, name, summary);
    copy.wireVersion = wireVersion;
    copy.score = score;
    copy.traits = traits;
    copy.attributes = attributes;
    copy.settings = settings;
    return copy;
  }

  /** Returns the version of the SPI that the component was compiled against. */
  public int spiVersion() {
    return spiVersion;
  }

  /** Returns where it can stand. */
  public Kind kind() {
    return kind;
  }

  /** Returns its name in assemblies. */
  public String name() {
    return name;
  }

  /** Returns one sentence about it. */
  public String summary() {
    return summary;
  }

  /** Returns the version of its bytes and messages. */
  public int wireVersion() {
    return wireVersion;
  }

  /** Returns its rank among components of the same name. */
  public int score() {
    return score;
  }

  /** Returns whether it declares that trait. */
  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  /** Returns what an assembly may give it. */
  public List<Attribute> attributes() {
    return attributes;
  }

  /** Returns what a site file's settings may give it. */
  public List<Attribute> settings() {
    return settings;
  }
}
