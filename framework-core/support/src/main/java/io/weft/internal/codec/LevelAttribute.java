package io.weft.internal.codec;

import io.weft.spi.Attribute;
import io.weft.spi.Link;
import io.weft.spi.Values;
import io.weft.support.compress.Codec;
import io.weft.support.compress.CompressingLink;
import java.util.function.IntFunction;

/**
 * The {@code level} attribute of a filter whose codec can work harder.
 *
 * @param usual the level when none is given, and that of {@code auto}
 * @param highest the last of the levels, which start at 1
 */
public record LevelAttribute(int usual, int highest) {
  private static final String NAME = "level";
  private static final String AUTO = "auto";

  public Attribute attribute() {
    Attribute number =
        Attribute.number(
            NAME,
            "How hard to compress; auto does so only while the link is slower than the codec.",
            1,
            highest);
    return Attribute.of(
            NAME,
            number.summary(),
            AUTO + " or " + number.validValues(),
            text -> text.equals(AUTO) || number.accepts(text))
        .withDefault(Integer.toString(usual));
  }

  /** Makes the link that those attributes ask for, with the codec of its level. */
  public Link over(Link below, Values attributes, IntFunction<Codec> codecs) {
    return attributes.text(NAME).equals(AUTO)
        ? CompressingLink.adaptive(below, codecs.apply(usual))
        : new CompressingLink(below, codecs.apply((int) attributes.number(NAME)));
  }
}
