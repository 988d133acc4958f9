package io.weft.it.compress;

import io.weft.component.deflate.DeflateFilter;
import io.weft.component.lz4.Lz4Filter;
import io.weft.component.zstd.ZstdFilter;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Values;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Map;
import java.util.Random;

/** The real components, opened outside a node on a link that a test holds. */
enum Filter {
  LZ4(new Lz4Filter()),
  ZSTD(new ZstdFilter()),
  DEFLATE(new DeflateFilter());

  @SuppressWarnings("ImmutableEnumChecker") // One serves every connection, as in a node.
  private final Component component;

  Filter(Component component) {
    this.component = component;
  }

  static Filter any(Random random) {
    return values()[random.nextInt(values().length)];
  }

  Descriptor descriptor() {
    return component.descriptor();
  }

  Link over(Link below) throws IOException {
    return over(below, Map.of());
  }

  Link over(Link below, Map<String, String> attributes) throws IOException {
    Values values = new Values(descriptor().attributes(), attributes);
    Object setup =
        Proxy.newProxyInstance(
            Setup.class.getClassLoader(),
            new Class<?>[] {Setup.class},
            (_, method, _) -> method.getName().equals("attributes") ? values : below);
    return component.open((Setup) setup, Deadline.after(Duration.ofMinutes(1)));
  }
}
