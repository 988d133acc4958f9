package io.weft.component.resume;

import io.weft.spi.Attribute;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Quantities;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.spi.Values;
import java.io.IOException;
import java.time.Duration;

/** The {@code resume} layer: moves a stream, with no loss, off a failed, stalled or worse path. */
final class ResumeComposite implements Component {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION,
              Descriptor.Kind.COMPOSITE,
              "resume",
              "Moves a stream to another path when its own fails, or a better one works.")
          .withTraits(Trait.MOVES)
          .withSetting(
              Attribute.duration("patience", "How long a stream waits for a path.", "5s", "1d")
                  .withDefault("60s"))
          .withSetting(
              Attribute.size(
                      "buffer",
                      "The most that is kept for replay, and the most that is kept unread.",
                      "1m",
                      "1g")
                  .withDefault("32m"));

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    Values settings = setup.host().settings();
    Duration timeout = Quantities.duration(settings.text("patience"));
    ResumingLink link =
        new ResumingLink(
            setup.paths(timeout),
            new ResumableStream(Quantities.size(settings.text("buffer"))),
            timeout);
    setup.run("paths", link::followPaths);
    setup.run("time", link::runTimer);
    return link;
  }
}
